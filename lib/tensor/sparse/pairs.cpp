#include "tensor/sparse/pairs.h"

#include "tensor/operations/primitives.h"
#include "tensor/operations/window.h"

namespace weft::tensor::detail {
namespace {

/// For each site and tap, the key of the site on the other side, or -1. FORWARD goes from inputs to outputs.
constexpr std::string_view partnersKernel = R"(
#define EACH_DIM(name) long name##0, long name##1, long name##2
#define LIST(name) name[] = {name##0, name##1, name##2}

kernel void sparse_conv_pairs(global const A *sites, global long *keys, EACH_DIM(limits), EACH_DIM(sizes), EACH_DIM(strides),
                EACH_DIM(paddings), EACH_DIM(dilations)) {
  const size_t site = get_global_id(0), count = get_global_size(0);
  const long tap = get_global_id(1), LIST(limits), LIST(sizes), LIST(strides), LIST(paddings), LIST(dilations);
  const long taps[] = {tap / sizes[2] / sizes[1], tap / sizes[2] % sizes[1], tap % sizes[2]};
  long key = sites[site];
  bool exists = true;
  _Pragma("unroll") for (int dim = 0; dim < 3; dim++) {
    long own = sites[(dim + 1) * count + site], shift = taps[dim] * dilations[dim] - paddings[dim];
    long other = FORWARD ? (own - shift) / strides[dim] : own * strides[dim] + shift;
    exists &= other >= 0 && other < limits[dim] && (!FORWARD || other * strides[dim] == own - shift);
    key = key * limits[dim] + other;
  }
  keys[site * get_global_size(1) + tap] = exists ? key : -1;
})";

void centre(const char *name, WindowGeometry &window) {
  for (int64_t dim = 0; dim < window.rank(); ++dim) {
    require(window.kernel[dim] % 2 == 1, "{}: a kernel of {} has no centre", name, window.kernel);
    window.padding[dim] = window.span(dim) / 2;
  }
}

Tensor partners(const WindowGeometry &window, const Pattern &sites, const Shape &otherSizes, bool isForward) {
  Tensor keys = sites.indices.new_empty({sites.count(), countOf(window.kernel)}, {DType::Int64});
  std::vector<Operand> arguments{sites.indices, keys, otherSizes[1], otherSizes[2], otherSizes[3]};
  for (const Shape *list : {&window.kernel, &window.stride, &window.padding, &window.dilation})
    arguments.insert(arguments.end(), list->begin(), list->end());
  runWritten({std::string(partnersKernel), {}, {{"FORWARD", {isForward}}}}, keys.sizes(), arguments);
  return keys;
}

std::shared_ptr<const Pattern> reachedSites(const char *name, const WindowGeometry &window, const SparseTensor &input) {
  const Pattern &inputs = *input.pattern();
  Shape sizes = window.placesIn(name, input, inputs.sizes);
  sizes.insert(sizes.begin(), inputs.sizes[0]);
  requireIndexType(name, input.index_dtype(), sizes);
  Tensor reached = partners(window, inputs, sizes, true).flatten();
  Tensor keys = distinctKeys(take(reached, compact(ge(reached, 0), DType::Int64)), countOf(sizes));
  return patternOf(keys, sizes, SparseFormat::Coo, input.index_dtype());
}

} // namespace

Pairs pairsOf(const char *name, const SparseTensor &input, const Shape &kernel, const Window &window,
              bool isSubmanifold) {
  const Pattern &inputs = *input.pattern();
  require(kernel.size() == 1 || kernel.size() == 3, "{}: {} is not a window in three dimensions", name, kernel);
  WindowGeometry geometry(name, input, kernel.size() == 1 ? Shape(3, kernel[0]) : kernel, window, {1});
  if (isSubmanifold) centre(name, geometry);
  Shape identity{isSubmanifold};
  for (const Shape *list : {&geometry.kernel, &geometry.stride, &geometry.padding, &geometry.dilation})
    identity.insert(identity.end(), list->begin(), list->end());
  if (EngineLock lock(engineMutex()); inputs.pairs.contains(identity)) return inputs.pairs.at(identity);

  Pairs pairs;
  if (!isSubmanifold) pairs.outputs = reachedSites(name, geometry, input);
  pairs.table =
      findKeys(inputs.keys(), partners(geometry, isSubmanifold ? inputs : *pairs.outputs, inputs.sizes, false));
  EngineLock lock(engineMutex());
  // What a graph records has no values yet.
  if (!currentStream(input.device().state())->recording) inputs.pairs.emplace(identity, pairs);
  return pairs;
}

} // namespace weft::tensor::detail
