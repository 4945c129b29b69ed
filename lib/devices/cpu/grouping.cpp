#include "devices/cpu/grouping.h"

#include "devices/cpu/tuning.h"

#include <algorithm>

namespace weft::cpu {
namespace {

uint64_t balancedSize(const Extent &global, uint32_t threads, uint64_t limit) {
  return std::min(volume(global) / (threads * tuning::groupsPerThread), limit);
}

uint64_t largestDivisor(uint64_t value, uint64_t limit) {
  uint64_t divisor = std::clamp<uint64_t>(limit, 1, value);
  while (value % divisor) --divisor;
  return divisor;
}

/// Cuts `length` into runs of about `limit` at most, as even as multiples of `step` allow.
uint64_t evenRun(uint64_t length, uint64_t limit, uint64_t step) {
  uint64_t runs = divideUp(length, std::max(limit, step));
  return std::min(roundUp(divideUp(length, runs), step), length);
}

} // namespace

Extent chooseLocalSize(const Extent &global, uint32_t lanes, uint32_t threads) {
  uint64_t items = std::max<uint64_t>(balancedSize(global, threads, tuning::visibleGroupSize), lanes);
  uint64_t step = global[0] % lanes ? 1 : lanes;
  uint64_t x = step * largestDivisor(global[0] / step, items / step);
  uint64_t y = largestDivisor(global[1], items / x);
  return {x, y, largestDivisor(global[2], items / (x * y))};
}

Extent regroup(const Extent &global, const std::array<uint32_t, 2> &tile, uint32_t threads) {
  uint64_t items = std::max<uint64_t>(balancedSize(global, threads, tuning::hiddenGroupSize), tile[0]);
  uint64_t x = evenRun(global[0], items / std::min<uint64_t>(tile[1], global[1]), tile[0]);
  uint64_t y = evenRun(global[1], items / x, tile[1]);
  return {x, y, evenRun(global[2], items / (x * y), 1)};
}

} // namespace weft::cpu
