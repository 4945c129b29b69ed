// Which elements a sparse tensor stores. An element's key is its row-major position within the sparse dimensions.
#pragma once

#include "tensor/state.h"
#include "weft/sparse.h"

namespace weft::tensor::detail {

/// The pairs of inputs and outputs of one window.
struct Pairs {
  std::shared_ptr<const Pattern> outputs; ///< Null if they are the inputs.
  Tensor table;                           ///< (outputs, taps): the input under each tap, or -1.
};

struct Pattern {
  SparseFormat format;
  Shape sizes;
  Tensor indices;     ///< For COO (dimensions, count), and for CSR the columns.
  Tensor starts = {}; ///< For CSR: of each row of each batch, and then the end.
  bool isCoalesced = true;
  mutable std::map<Shape, Pairs> pairs = {}; ///< By the window. The engine's lock guards it.

  int64_t count() const { return indices.size(-1); }
  Tensor keys() const;
};

/// From keys that are sorted and distinct.
std::shared_ptr<const Pattern> patternOf(const Tensor &keys, const Shape &sizes, SparseFormat format, DType indexType);

/// Throws unless it is a dtype of indices that reaches all of the sizes, and their keys can be counted.
void requireIndexType(const char *name, DType dtype, const Shape &sizes);

/// As in "sparse float32[2, 3] on device 0".
std::string describe(const SparseTensor &tensor);

} // namespace weft::tensor::detail

template <> struct fmt::formatter<weft::tensor::SparseTensor> : formatter<std::string> {
  auto format(const weft::tensor::SparseTensor &tensor, format_context &context) const {
    return formatter<std::string>::format(weft::tensor::detail::describe(tensor), context);
  }
};
