#include "tensor/sparse/pairs.h"

#include "tensor/sparse/primitives.h"
#include "tensor/sparse/rows.h"

namespace weft::tensor::detail {
namespace {

/// For each site and tap, the key of the site on the other side, or -1. FORWARD goes from inputs to outputs.
constexpr std::string_view partnersKernel = R"(
constant long sizes[] = {KERNEL}, strides[] = {STRIDE}, paddings[] = {PADDING}, dilations[] = {DILATION};

kernel void run(global const A *sites, long depth, long height, long width, global long *keys) {
  const size_t site = get_global_id(0), count = get_global_size(0);
  const long tap = get_global_id(1), limits[] = {depth, height, width};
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

class Geometry {
public:
  Geometry(const char *name, const Shape &kernel, const Window &window) {
    for (auto [own, given, least] : {std::tuple{&kernel_, &kernel, 1},
                                     {&stride_, &window.stride, 1},
                                     {&padding_, &window.padding, 0},
                                     {&dilation_, &window.dilation, 1}}) {
      *own = given->size() == 1 ? Shape(3, given->front()) : *given;
      require(own->size() == 3 && std::ranges::min(*own) >= least && std::ranges::max(*own) <= INT32_MAX,
              "{}: {} is no size, stride, padding or dilation of a window in three dimensions", name, *given);
    }
  }

  Shape identity() const {
    Shape all;
    for (const Shape *list : {&kernel_, &stride_, &padding_, &dilation_})
      all.insert(all.end(), list->begin(), list->end());
    return all;
  }

  void centre(const char *name) {
    for (size_t dim = 0; dim < 3; ++dim) {
      require(kernel_[dim] % 2 == 1, "{}: a kernel of {} has no centre", name, kernel_);
      padding_[dim] = kernel_[dim] / 2 * dilation_[dim];
    }
  }

  Shape outputSizes(const char *name, const SparseTensor &input) const {
    Shape sizes = input.pattern()->sizes;
    for (size_t dim = 0; dim < 3; ++dim) {
      int64_t room = sizes[dim + 1] + 2 * padding_[dim] - dilation_[dim] * (kernel_[dim] - 1) - 1;
      require(room >= 0, "{}: a kernel of {} does not fit into {}", name, kernel_, input);
      sizes[dim + 1] = room / stride_[dim] + 1;
    }
    requireIndexType(name, input.index_dtype(), sizes);
    return sizes;
  }

  Tensor partners(const Pattern &sites, const Shape &otherSizes, bool isForward) const {
    Tensor keys = sites.indices.new_empty({sites.count(), countOf(kernel_)}, {DType::Int64});
    runWritten({std::string(partnersKernel),
                {},
                {{"KERNEL", kernel_},
                 {"STRIDE", stride_},
                 {"PADDING", padding_},
                 {"DILATION", dilation_},
                 {"FORWARD", {isForward}}}},
               keys.sizes(), {sites.indices, otherSizes[1], otherSizes[2], otherSizes[3], keys});
    return keys;
  }

private:
  Shape kernel_, stride_, padding_, dilation_;
};

std::shared_ptr<const Pattern> reachedSites(const Geometry &geometry, const Pattern &inputs, const Shape &sizes) {
  Tensor reached = geometry.partners(inputs, sizes, true).flatten();
  Tensor sorted = sortKeys(selectRows(reached, compact(ge(reached, 0), DType::Int64)), countOf(sizes)).keys;
  return patternOf(selectRows(sorted, runStarts(sorted).slice(0, 0, -1)), sizes, SparseFormat::Coo,
                   inputs.indices.dtype());
}

} // namespace

Pairs pairsOf(const char *name, const SparseTensor &input, const Shape &kernel, const Window &window,
              bool isSubmanifold) {
  const Pattern &inputs = *input.pattern();
  Geometry geometry(name, kernel, window);
  if (isSubmanifold) geometry.centre(name);
  Shape identity = geometry.identity();
  identity.push_back(isSubmanifold);
  if (EngineLock lock(engineMutex()); inputs.pairs.contains(identity)) return inputs.pairs.at(identity);

  Pairs pairs;
  if (!isSubmanifold) pairs.outputs = reachedSites(geometry, inputs, geometry.outputSizes(name, input));
  pairs.table =
      findKeys(inputs.keys(), geometry.partners(isSubmanifold ? inputs : *pairs.outputs, inputs.sizes, false));
  EngineLock lock(engineMutex());
  // What a graph records has no values yet.
  if (!currentStream(input.device().state())->recording) inputs.pairs.emplace(identity, pairs);
  return pairs;
}

} // namespace weft::tensor::detail
