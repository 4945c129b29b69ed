// Operations that choose among elements by their positions.
#include "tensor/operations/checks.h"
#include "weft/layers.h"

namespace weft::tensor {

using namespace detail;

namespace {

/// Unlike an index in brackets, these do not count from the end.
void checkIndices(const char *name, const Tensor &x, const Tensor &indices, int64_t size) {
  require(indices.dtype() == DType::Int32 || indices.dtype() == DType::Int64,
          "{}: the indices {} into {} are not Int32 or Int64", name, indices, x);
  refuseAny(logical_or(indices < 0, indices >= size), indices,
            fmt::format("{}: the index {{0}} at position {{1}} is out of range for a size of {}", name, size),
            Verdict::Now);
}

/// How far each element of a matrix is above the diagonal.
Tensor heightsIn(const char *name, const Tensor &x) {
  requireDefined(name, x);
  require(x.dim() >= 2, "{}: {} is not a matrix or a batch of them", name, x);
  return positions({x.size(-1)}, x.device()) - positions({x.size(-2), 1}, x.device());
}

} // namespace

Tensor tril(const Tensor &x, int64_t diagonal) { return where(heightsIn("tril", x) <= diagonal, x, false); }
Tensor triu(const Tensor &x, int64_t diagonal) { return where(heightsIn("triu", x) >= diagonal, x, false); }

Tensor masked_fill(const Tensor &x, const Tensor &mask, Scalar value) {
  requireSameDevice("masked_fill", x, mask);
  require(mask.dtype() == DType::Bool && broadcast(x.sizes(), mask.sizes()),
          "masked_fill: {} is not a mask of Bool for {}", mask, x);
  requireFits("masked_fill", value, x.dtype());
  return where(mask, x.new_full({}, value), x);
}

Tensor stack(const std::vector<Tensor> &tensors, int64_t dim) {
  require(!tensors.empty(), "stack: there is no tensor");
  std::vector<Tensor> layers;
  for (const Tensor &layer : tensors) {
    requireSameDevice("stack", tensors.front(), layer);
    require(layer.sizes() == tensors.front().sizes(), "stack: {} and {} differ in size", tensors.front(), layer);
    layers.push_back(layer.unsqueeze(static_cast<int64_t>(wrapDim(dim, layer.dim() + 1, "stack"))));
  }
  return cat(layers, dim);
}

Tensor gather(const Tensor &x, int64_t dim, const Tensor &index) {
  requireSameDevice("gather", x, index);
  require(index.dim() == x.dim(), "gather: the indices {} do not have as many dimensions as {}", index, x);
  const auto chosen = static_cast<int64_t>(wrapDim(dim, x.dim(), "gather"));
  if (x.dim() == 0) return gather(x.unsqueeze(0), 0, index.unsqueeze(0)).squeeze();
  checkIndices("gather", x, index, x.size(chosen));
  std::vector<Index> indices;
  for (int64_t axis = 0; axis < x.dim(); ++axis) {
    require(axis == chosen || index.size(axis) <= x.size(axis), "gather: the indices {} exceed {} in dimension {}",
            index, x, axis);
    Shape sizes(x.dim(), 1);
    sizes[axis] = index.size(axis);
    indices.emplace_back(axis == chosen ? index : positions(sizes, x.device()));
  }
  return asFresh(x.index(indices).view(index.sizes()));
}

Tensor embedding(const Tensor &weight, const Tensor &indices) {
  requireSameDevice("embedding", weight, indices);
  require(weight.dim() == 2, "embedding: the weight {} is not a matrix", weight);
  checkIndices("embedding", weight, indices, weight.size(0));
  Shape sizes = indices.sizes();
  sizes.push_back(weight.size(1));
  return asFresh(weight.index({indices.flatten()}).reshape(sizes));
}

} // namespace weft::tensor
