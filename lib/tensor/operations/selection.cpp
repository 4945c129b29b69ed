// Operations that choose among elements by their positions.
#include "tensor/operations/checks.h"
#include "weft/layers.h"

namespace weft::tensor {

using namespace detail;

namespace {

/// The input is (outer, length, inner). The first index that is out of range is recorded as a fault, and gives zeros.
constexpr std::string_view selectSlicesKernel = R"(
kernel void index_select(global const Element *from, global const Index *indices, global Element *to, global long *record,
                         long start, long length, long identifier) {
  const long inner = HAS_INNER ? get_global_size(0) : 1, within = HAS_INNER ? get_global_id(0) : 0;
  const long count = get_global_size(HAS_INNER), position = get_global_id(HAS_INNER), outer = get_global_id(2);
  const long index = indices[position];
  const bool isBad = (ulong)index >= length;
  to[(outer * count + position) * inner + within] = isBad ? (Element)0 : from[start + (outer * length + index) * inner + within];
  if (!isBad || within || outer) return;
  for (long before = position; before-- > 0;)
    if ((ulong)indices[before] >= length) return;
  if (!record[0]) record[0] = identifier, record[1] = index, record[2] = position;
})";

/// Unlike an index in brackets, these do not count from the end.
FaultMessage checkIndices(const char *name, const Tensor &x, const Tensor &indices, int64_t size) {
  require<DTypeError>(indices.dtype() == DType::Int32 || indices.dtype() == DType::Int64,
                      "{}: the indices {} into {} are not Int32 or Int64", name, indices, x);
  require<IndexError>(size > 0 || indices.numel() == 0, "{}: each index is out of range for {}", name, x);
  return {fmt::format("{}: the index {{0}} at position {{1}} is out of range for a size of {}", name, size), true};
}

/// The indices may have any sizes, which take the place of the dimension.
Tensor selectSlices(const char *name, const Tensor &x, int64_t dim, const Tensor &indices) {
  const int64_t length = x.size(dim);
  const FaultMessage message = checkIndices(name, x, indices, length);
  const auto axis = x.sizes().begin() + dim;
  Shape sizes;
  sizes.reserve(x.dim() + indices.dim());
  sizes.assign(x.sizes().begin(), axis);
  const int64_t outer = countOf(sizes), inner = countOf({axis + 1, x.sizes().end()});
  sizes.insert(sizes.end(), indices.sizes().begin(), indices.sizes().end());
  sizes.insert(sizes.end(), axis + 1, x.sizes().end());
  Tensor result = x.new_empty(sizes);
  {
    EngineLock lock(engineMutex());
    const Tensor source = x.is_contiguous() ? x : packed(x);
    Launch launch =
        launchOver(inner == 1 ? Shape{indices.numel(), 1, outer} : Shape{inner, indices.numel(), outer}, {});
    launch.add(blockOf(source));
    launch.add(packedBlock(indices));
    launch.add(blockOf(result));
    StreamState &stream = *currentStream(x.device().state());
    const int64_t identifier = expectFault(stream, message);
    launch.add(stream.faults.record);
    for (cl_long number : {source.storage_offset(), length, identifier}) launch.addValue(number);
    runKernel(x.device(),
              {std::string("#define Element ")
                   .append(bitsType(x.dtype()))
                   .append("\n#define Index ")
                   .append(memoryType(indices.dtype()))
                   .append(selectSlicesKernel),
               {},
               {{"HAS_INNER", {inner != 1}}}},
              std::move(launch));
  }
  if (!isTracked(x)) return result;
  return record(result, {{x, [dim, own = x.sizes(), chosen = Saved(indices)](const Tensor &g) -> Tensor {
                            std::vector<Index> at(dim, Slice{});
                            at.emplace_back(*chosen);
                            return g.new_zeros(own).index_put_(at, g, true);
                          }}});
}

/// What `gather` and `scatter` name: `index` along `dim`, and each element's own position along the others.
std::vector<Tensor> coordinates(const char *name, const Tensor &x, int64_t dim, const Tensor &index, Verdict verdict) {
  const auto chosen = static_cast<int64_t>(wrapDim(dim, x.dim(), name));
  std::vector<Tensor> all;
  for (int64_t axis = 0; axis < x.dim(); ++axis) {
    require(axis == chosen || index.size(axis) <= x.size(axis), "{}: the indices {} exceed {} in dimension {}", name,
            index, x, axis);
    Shape sizes(x.dim(), 1);
    sizes[axis] = index.size(axis);
    all.push_back(axis == chosen ? index : positions(sizes, x.device()));
  }
  const FaultMessage message = checkIndices(name, x, index, x.size(chosen));
  refuseAny(logical_or(index < 0, index >= x.size(chosen)), index, message, verdict);
  return all;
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
  if (x.dim() == 0) return gather(x.unsqueeze(0), dim, index.unsqueeze(0)).squeeze();
  constexpr DType wide = DType::Int64;
  Tensor places = index.new_zeros({}, {wide});
  for (size_t axis = 0; const Tensor &along : coordinates("gather", x, dim, index, Verdict::Later))
    places = apply("gather", "x * y + clamp(z, 0L, y - 1)", wide,
                   {{places, wide}, {x.sizes()[axis++], wide}, {along, wide}});
  return take(x, places);
}

Tensor scatter(const Tensor &x, int64_t dim, const Tensor &index, const Operand &values, bool accumulate) {
  requireSameDevice("scatter", x, index);
  require(x.dim() > 0 && index.dim() == x.dim(), "scatter: the indices {} do not have the dimensions of {}, or none",
          index, x);
  Operand used = values;
  if (auto *tensor = std::get_if<Tensor>(&used.value)) {
    requireAlike("scatter", x, *tensor);
    require(std::ranges::equal(index.sizes(), tensor->sizes(), std::less_equal()),
            "scatter: the indices {} exceed the values {}", index, *tensor);
    for (int64_t axis = 0; axis < x.dim(); ++axis) *tensor = tensor->narrow(axis, 0, index.size(axis));
  }
  const std::vector<Tensor> all = coordinates("scatter", x, dim, index, Verdict::Now);
  return x.clone().index_put_({all.begin(), all.end()}, used, accumulate);
}

Tensor index_select(const Tensor &x, int64_t dim, const Tensor &index) {
  requireSameDevice("index_select", x, index);
  require(x.dim() > 0 && index.dim() <= 1, "index_select: {} has no dimensions, or {} is not a vector", x, index);
  return selectSlices("index_select", x, static_cast<int64_t>(wrapDim(dim, x.dim(), "index_select")), index.flatten());
}

Tensor flip(const Tensor &x, const Shape &dims) {
  requireDefined("flip", x);
  Tensor result = x;
  for (int64_t dim : dims) {
    const auto axis = static_cast<int64_t>(wrapDim(dim, x.dim(), "flip"));
    if (x.dim() && x.size(axis) > 1)
      result = selectSlices("flip", result, axis, x.size(axis) - 1 - positions({x.size(axis)}, x.device()));
  }
  return result.is_alias_of(x) ? x.clone() : result;
}

Tensor embedding(const Tensor &weight, const Tensor &indices) {
  requireSameDevice("embedding", weight, indices);
  require(weight.dim() == 2, "embedding: the weight {} is not a matrix", weight);
  return selectSlices("embedding", weight, 0, indices);
}

} // namespace weft::tensor
