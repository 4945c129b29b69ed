// Tensors that store only some of their elements. See doc/tensors.md.
#pragma once

#include "weft/operations.h"

namespace weft::tensor {

namespace detail {
struct Pattern;
}

enum class SparseFormat { Coo, Csr };

/// Indices that never change, and a dense tensor of values, through which gradients flow. A result has the format and
/// the index dtype of the first operand. Whatever decides how many values there are waits for the current stream.
class SparseTensor {
public:
  SparseTensor(std::shared_ptr<const detail::Pattern> pattern, Tensor values);

  SparseFormat format() const;
  Device device() const { return values_.device(); }
  DType dtype() const { return values_.dtype(); }
  DType index_dtype() const;
  Shape sizes() const;
  int64_t dim() const { return sparse_dim() + dense_dim(); }
  /// With the batch dimensions of CSR.
  int64_t sparse_dim() const;
  int64_t dense_dim() const { return values_.dim() - 1; }
  /// Of all batches.
  int64_t nnz() const;
  /// Whether the indices are in row-major order, each once.
  bool is_coalesced() const;

  /// (nnz, dense dimensions...). It is the tensor that was given, not a copy.
  const Tensor &values() const;
  /// Of COO: (sparse_dim, nnz).
  Tensor indices() const;
  /// Of CSR: (batch..., rows + 1). Each batch counts from zero.
  Tensor crow_indices() const;
  /// Of CSR: (nnz), one batch after the other.
  Tensor col_indices() const;

  /// The same indices, with the tables that convolutions have built for them.
  SparseTensor with_values(const Tensor &values) const;
  /// Sorts the indices, and sums the values of each in the order that they were given.
  SparseTensor coalesce() const;
  SparseTensor to_sparse_coo() const;
  SparseTensor to_sparse_csr() const;
  Tensor to_dense() const;
  SparseTensor to(Device device) const;
  SparseTensor to(DType dtype) const { return with_values(values_.to(dtype)); }

  const std::shared_ptr<const detail::Pattern> &pattern() const { return pattern_; }

  // These are found through their arguments, so that each dense function is still the only one of its name.
  /// Stores what either stores.
  friend SparseTensor add(const SparseTensor &a, const SparseTensor &b);
  friend SparseTensor sub(const SparseTensor &a, const SparseTensor &b);
  /// Stores what both store.
  friend SparseTensor mul(const SparseTensor &a, const SparseTensor &b);
  /// Stores what `a` stores, so 0 / 0 stays zero.
  friend SparseTensor div(const SparseTensor &a, const SparseTensor &b);
  /// With a number, or a dense tensor that has the same sizes or no dimensions.
  friend SparseTensor mul(const SparseTensor &a, const Operand &b);
  friend SparseTensor div(const SparseTensor &a, const Operand &b);
  friend SparseTensor relu(const SparseTensor &x);
  /// `a` is (batch..., rows, inner), and `b` is (inner), (inner, columns) or (batch..., inner, columns).
  friend Tensor matmul(const SparseTensor &a, const Tensor &b);

  friend SparseTensor operator+(const SparseTensor &a, const SparseTensor &b) { return add(a, b); }
  friend SparseTensor operator-(const SparseTensor &a, const SparseTensor &b) { return sub(a, b); }
  friend SparseTensor operator*(const SparseTensor &a, const SparseTensor &b) { return mul(a, b); }
  friend SparseTensor operator/(const SparseTensor &a, const SparseTensor &b) { return div(a, b); }
  friend SparseTensor operator*(const SparseTensor &a, const Operand &b) { return mul(a, b); }
  friend SparseTensor operator*(const Operand &a, const SparseTensor &b) { return mul(b, a); }
  friend SparseTensor operator/(const SparseTensor &a, const Operand &b) { return div(a, b); }

private:
  std::shared_ptr<const detail::Pattern> pattern_;
  Tensor values_;
};

// Indices are `Int32` or `Int64`, in any order and with repeats. They are copied, and checked.
SparseTensor sparse_coo_tensor(const Tensor &indices, const Tensor &values, const Shape &sizes);
/// Batches may differ in their number of values. If they do not, the last two operands may also be (batch..., nnz).
SparseTensor sparse_csr_tensor(const Tensor &crow_indices, const Tensor &col_indices, const Tensor &values,
                               const Shape &sizes);

/// Stores each slice, over the first `sparse_dim` dimensions or else all, that is not all zeros.
SparseTensor to_sparse(const Tensor &dense, std::optional<int64_t> sparse_dim = {}, DType index_dtype = DType::Int64);
SparseTensor to_sparse_csr(const Tensor &dense, DType index_dtype = DType::Int64);

// The input is COO, (batch, depth, height, width, channels) with dense channels. The weight is (depth, height, width,
// channels, outputs). An output is stored if its window has a stored input, and only those get the bias.
SparseTensor sparse_conv3d(const SparseTensor &input, const Tensor &weight, const Tensor &bias = {},
                           const Window &window = {});
/// Stores exactly the input's sites, each with the window that is centred on it. The kernel's sizes are odd.
SparseTensor submanifold_conv3d(const SparseTensor &input, const Tensor &weight, const Tensor &bias = {},
                                const Shape &dilation = {1});
/// The greatest of the stored inputs.
SparseTensor sparse_max_pool3d(const SparseTensor &input, const Shape &kernel, const Window &window = {});

} // namespace weft::tensor
