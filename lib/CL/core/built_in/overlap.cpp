#include "CL/core/built_in/overlap.h"

#include <algorithm>
#include <span>

namespace weft {
namespace {

/// A tensor as runs of adjacent bytes.
struct Runs {
  explicit Runs(const Tensor &tensor) : length(elementType(tensor.type).bits / 8) {
    for (auto [size, stride] : tensor.axes)
      if (stride) axes.push_back({size, stride * length});
    std::ranges::sort(axes, std::greater(), &Tensor::Axis::stride);
    for (; !axes.empty() && axes.back().stride <= length; axes.pop_back())
      length += (axes.back().size - 1) * axes.back().stride;
  }

  /// Whether a run has a byte from `begin` up to `end`, which count from the first. Runs must not overlap.
  bool meets(uint64_t begin, uint64_t end) const {
    // The last run that starts before `end` also reaches furthest.
    uint64_t start = 0;
    for (auto [size, stride] : axes) start += std::min((end - 1 - start) / stride, size - 1) * stride;
    return start + length > begin;
  }

  uint64_t length;
  std::vector<Tensor::Axis> axes; ///< With strides in bytes, the largest first.
};

bool holdsForAnyStart(std::span<const Tensor::Axis> axes, uint64_t start, const auto &holds) {
  if (axes.empty()) return holds(start);
  for (uint64_t index = 0; index < axes[0].size; ++index)
    if (holdsForAnyStart(axes.subspan(1), start + index * axes[0].stride, holds)) return true;
  return false;
}

} // namespace

bool shareBytes(const Tensor &any, uint64_t anyAddress, const Tensor &distinct, uint64_t distinctAddress) {
  if (saturatingAdd(anyAddress, any.bytes()) <= distinctAddress ||
      saturatingAdd(distinctAddress, distinct.bytes()) <= anyAddress)
    return false;
  const Runs first(any), second(distinct);
  return holdsForAnyStart(first.axes, anyAddress, [&](uint64_t start) {
    const uint64_t end = start + first.length;
    return end > distinctAddress &&
           second.meets(std::max(start, distinctAddress) - distinctAddress, end - distinctAddress);
  });
}

} // namespace weft
