#include "tensor/sparse/pattern.h"

#include "tensor/operations/primitives.h"
#include "tensor/sparse/rows.h"

namespace weft::tensor::detail {

Tensor Pattern::keys() const {
  if (format == SparseFormat::Csr) return ownersOf(starts, count()) * sizes.back() + indices;
  Tensor keys = indices.new_zeros({count()}, {DType::Int64});
  for (int64_t dim = 0; int64_t size : sizes) keys = keys * size + indices[dim++];
  return keys;
}

std::shared_ptr<const Pattern> patternOf(const Tensor &keys, const Shape &sizes, SparseFormat format, DType indexType) {
  auto pattern = std::make_shared<Pattern>(format, sizes);
  auto quotient = [](const Tensor &x, int64_t size) {
    return apply("sparse", "x / y", DType::Int64, {{x, DType::UInt64}, {size, DType::UInt64}});
  };
  if (format == SparseFormat::Csr) {
    Tensor rows = quotient(keys, sizes.back());
    pattern->starts = keyStarts(rows, countOf({sizes.begin(), sizes.end() - 1}), indexType);
    pattern->indices = (keys - rows * sizes.back()).to(indexType);
    return pattern;
  }
  pattern->indices = keys.new_empty({std::ssize(sizes), keys.numel()}, {indexType});
  Tensor rest = keys;
  for (int64_t dim = std::ssize(sizes); dim-- > 0;) {
    Tensor above = quotient(rest, sizes[dim]);
    pattern->indices[dim] = rest - above * sizes[dim];
    rest = above;
  }
  return pattern;
}

void requireIndexType(const char *name, DType dtype, const Shape &sizes) {
  require(dtype == DType::Int32 || dtype == DType::Int64, "{}: indices are int32 or int64, and not {}", name, dtype);
  countOf(sizes);
  for (int64_t size : sizes) requireFits(name, size - 1, dtype);
}

std::string describe(const SparseTensor &tensor) {
  return fmt::format("sparse {}{} on device {}", tensor.dtype(), tensor.sizes(), tensor.device().index());
}

} // namespace weft::tensor::detail
