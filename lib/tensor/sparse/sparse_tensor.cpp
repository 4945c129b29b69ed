// Making sparse tensors, and converting them.
#include "tensor/operations/checks.h"
#include "tensor/operations/primitives.h"
#include "tensor/sparse/pattern.h"
#include "tensor/sparse/rows.h"

namespace weft::tensor {

using namespace detail;

namespace {

bool allOf(const Tensor &truths) { return truths.all().item<bool>(); }

void requireWithin(const char *name, const Tensor &indices, int64_t dim, const Shape &sizes) {
  constexpr DType wide = DType::Int64;
  refuseAny(apply(name, "x < 0 || x >= y", DType::Bool, {{indices, wide}, {sizes[dim], wide}}), indices,
            {fmt::format("{}: the index {{0}} is outside dimension {} of {}", name, dim, sizes), true}, Verdict::Now);
}

SparseTensor finishPattern(Pattern pattern, const Tensor &values) {
  Tensor keys = pattern.keys();
  pattern.isCoalesced = allOf(lt(keys.slice(0, 0, -1), keys.slice(0, 1, {})));
  return {std::make_shared<Pattern>(std::move(pattern)), values};
}

SparseTensor fromDense(const char *name, const Tensor &dense, int64_t sparseDims, SparseFormat format,
                       DType indexType) {
  Shape sparse(dense.sizes().begin(), dense.sizes().begin() + sparseDims),
      rows(dense.sizes().begin() + sparseDims, dense.sizes().end());
  requireIndexType(name, indexType, sparse);
  const int64_t count = countOf(sparse), width = countOf(rows);
  Tensor keys = compact(ne(dense, 0).reshape({count, width}).any({1}), DType::Int64);
  rows.insert(rows.begin(), count);
  return {patternOf(keys, sparse, format, indexType), selectRows(dense.reshape(rows), keys)};
}

SparseTensor coalesced(const SparseTensor &x, SparseFormat format) {
  const Pattern &pattern = *x.pattern();
  if (pattern.isCoalesced && pattern.format == format) return x;
  Tensor keys = pattern.keys(), values = x.values();
  if (!pattern.isCoalesced) {
    Sorted sorted = sortKeys(keys, countOf(pattern.sizes));
    Tensor starts = runStarts(sorted.keys);
    keys = selectRows(sorted.keys, starts.slice(0, 0, -1));
    values = sumRows({starts, sorted.order}, values);
  }
  return {patternOf(keys, pattern.sizes, format, x.index_dtype()), values};
}

} // namespace

SparseTensor sparse_coo_tensor(const Tensor &indices, const Tensor &values, const Shape &sizes) {
  const char *name = "sparse_coo_tensor";
  requireSameDevice(name, indices, values);
  require(indices.dim() == 2 && values.dim() > 0 && indices.size(1) == values.size(0) &&
              indices.size(0) + values.dim() - 1 == std::ssize(sizes) &&
              std::equal(values.sizes().begin() + 1, values.sizes().end(), sizes.begin() + indices.size(0)),
          "{}: the indices {} and the values {} do not make a tensor of {}", name, indices, values, sizes);
  Pattern pattern{
      SparseFormat::Coo, {sizes.begin(), sizes.begin() + indices.size(0)}, indices.clone(MemoryFormat::Contiguous)};
  requireIndexType(name, indices.dtype(), pattern.sizes);
  for (int64_t dim = 0; dim < indices.size(0); ++dim) requireWithin(name, indices[dim], dim, sizes);
  return finishPattern(std::move(pattern), values);
}

SparseTensor sparse_csr_tensor(const Tensor &crow_indices, const Tensor &col_indices, const Tensor &values,
                               const Shape &sizes) {
  const char *name = "sparse_csr_tensor";
  requireAlike(name, crow_indices, col_indices);
  requireSameDevice(name, col_indices, values);
  requireIndexType(name, col_indices.dtype(), sizes);
  require(sizes.size() >= 2, "{}: {} is not the sizes of matrices", name, sizes);
  Shape pointers(sizes.begin(), sizes.end() - 1);
  ++pointers.back();
  require(crow_indices.sizes() == pointers && col_indices.sizes() == values.sizes() && values.dim() > 0,
          "{}: the row pointers {}, the columns {} and the values {} do not make a tensor of {}", name, crow_indices,
          col_indices, values, sizes);

  const int64_t count = values.numel();
  Tensor wide = crow_indices.to(DType::Int64), before = wide.slice(-1, 0, -1), after = wide.slice(-1, 1, {});
  require(allOf(le(before, after)), "{}: the row pointers decrease", name);
  Tensor ends = wide.select(-1, -1);
  require(allOf(eq(wide.select(-1, 0), 0)) && ends.sum().item<int64_t>() == count &&
              allOf(values.dim() > 1 ? eq(ends, values.size(-1)) : le(ends, count)),
          "{}: the row pointers do not lead from 0 to the number of values, {}", name, values.size(-1));
  requireWithin(name, col_indices, std::ssize(sizes) - 1, sizes);
  Tensor starts = prefixSums((after - before).flatten(), col_indices.dtype());
  return finishPattern({SparseFormat::Csr, sizes, col_indices.flatten().clone(), starts},
                       values.dim() > 1 ? values.flatten() : values);
}

SparseTensor to_sparse(const Tensor &dense, std::optional<int64_t> sparse_dim, DType index_dtype) {
  requireDefined("to_sparse", dense);
  const int64_t dims = sparse_dim.value_or(dense.dim());
  require(dims >= 0 && dims <= dense.dim(), "to_sparse: {} does not have {} dimensions", dense, dims);
  return fromDense("to_sparse", dense, dims, SparseFormat::Coo, index_dtype);
}

SparseTensor to_sparse_csr(const Tensor &dense, DType index_dtype) {
  requireDefined("to_sparse_csr", dense);
  require(dense.dim() >= 2, "to_sparse_csr: {} is not a matrix", dense);
  return fromDense("to_sparse_csr", dense, dense.dim(), SparseFormat::Csr, index_dtype);
}

SparseTensor::SparseTensor(std::shared_ptr<const Pattern> pattern, Tensor values)
    : pattern_(std::move(pattern)), values_(std::move(values)) {
  require(nnz() <= maxStored, "a sparse tensor cannot store {} values", nnz());
  this->values();
}

const Tensor &SparseTensor::values() const {
  // Whoever has the values can resize them.
  requireSameDevice("sparse", pattern_->indices, values_);
  require(values_.dim() > 0 && values_.size(0) == nnz() && (format() == SparseFormat::Coo || values_.dim() == 1),
          "sparse: {} cannot be the values at {} indices", values_, nnz());
  return values_;
}

SparseFormat SparseTensor::format() const { return pattern_->format; }
DType SparseTensor::index_dtype() const { return pattern_->indices.dtype(); }
int64_t SparseTensor::sparse_dim() const { return std::ssize(pattern_->sizes); }
int64_t SparseTensor::nnz() const { return pattern_->count(); }
bool SparseTensor::is_coalesced() const { return pattern_->isCoalesced; }

Shape SparseTensor::sizes() const {
  Shape sizes = pattern_->sizes;
  sizes.insert(sizes.end(), values().sizes().begin() + 1, values().sizes().end());
  return sizes;
}

Tensor SparseTensor::indices() const {
  require(format() == SparseFormat::Coo, "indices: {} is not COO", *this);
  return pattern_->indices.clone();
}

Tensor SparseTensor::col_indices() const {
  require(format() == SparseFormat::Csr, "col_indices: {} is not CSR", *this);
  return pattern_->indices.clone();
}

Tensor SparseTensor::crow_indices() const {
  require(format() == SparseFormat::Csr, "crow_indices: {} is not CSR", *this);
  Shape sizes(pattern_->sizes.begin(), pattern_->sizes.end() - 1);
  const int64_t rows = sizes.back()++, batches = countOf(sizes) / (rows + 1);
  Tensor starts = pattern_->starts.as_strided({batches, rows + 1}, {rows, 1});
  return (starts - starts.narrow(1, 0, 1)).reshape(sizes);
}

SparseTensor SparseTensor::with_values(const Tensor &values) const {
  requireDefined("with_values", values);
  return {pattern_, values};
}
SparseTensor SparseTensor::coalesce() const { return coalesced(*this, format()); }

SparseTensor SparseTensor::to_sparse_coo() const {
  return format() == SparseFormat::Coo ? *this : coalesced(*this, SparseFormat::Coo);
}

SparseTensor SparseTensor::to_sparse_csr() const {
  require(sparse_dim() >= 2 && dense_dim() == 0, "to_sparse_csr: {} is not a matrix of single values", *this);
  return format() == SparseFormat::Csr ? *this : coalesced(*this, SparseFormat::Csr);
}

Tensor SparseTensor::to_dense() const {
  SparseTensor x = coalesce();
  return asFresh(placeRows(x.values(), x.pattern_->keys(), countOf(pattern_->sizes)).view(sizes()));
}

SparseTensor SparseTensor::to(Device device) const {
  if (device == this->device()) return *this;
  const Pattern &own = *pattern_;
  return {std::make_shared<Pattern>(own.format, own.sizes, own.indices.to(device),
                                    own.starts.defined() ? own.starts.to(device) : Tensor(), own.isCoalesced),
          values().to(device)};
}

} // namespace weft::tensor
