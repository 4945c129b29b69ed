// How a matrix product is divided among work-groups, caches and registers.
#pragma once

#include "CL/core/built_in/product.h"

namespace weft {

/// c = a b + addend. The columns of `c` are at least as close in memory as its rows.
struct ProductShape {
  Matrices a, b, addend, c;
  cl_tensor_datatype_exp input; ///< The type of `a` and `b`.
  float allowedError;           ///< See `Product`.

  /// Of the type in which products are summed.
  uint64_t sumBytes() const { return input == CL_TENSOR_DTYPE_FP64_EXP ? 8 : 4; }
};

struct Tiling {
  /// Which of the product_*.cl files it is for. `CpuWords` is product_cpu.cl with panels_of_words.cl.
  enum class Kernel { Cpu, CpuWords, Row, Gpu, TensorCores, Warpgroups };

  Kernel kernel;
  /// The kernel's source explains each. Every combination is a build, so each has only a few values.
  std::vector<std::pair<const char *, uint64_t>> macros;
  uint64_t items;                               ///< In a work-group.
  uint64_t blockRows, blockColumns, blockDepth; ///< As `Shape` in product.cl has them.
  bool gainsFromFixedShape = false;             ///< Enough to be worth a build of its own.
  bool copiesAsynchronously = false;            ///< Which of the slices_*.cl files a GPU's kernel takes.
};

Tiling chooseTiling(const ProductShape &shape, const driver::Capabilities &device);

} // namespace weft
