#include "devices/common/local_size.h"

#include <algorithm>

namespace weft::driver {
namespace {

uint64_t largestDivisor(uint64_t value, uint64_t limit) {
  uint64_t divisor = std::clamp<uint64_t>(limit, 1, value);
  while (value % divisor) --divisor;
  return divisor;
}

} // namespace

Extent uniformLocalSize(const Extent &global, uint64_t items, uint64_t lanes, uint64_t maxDepth) {
  uint64_t step = global[0] % lanes ? 1 : lanes;
  uint64_t x = step * largestDivisor(global[0] / step, items / step);
  uint64_t y = largestDivisor(global[1], items / x);
  return {x, y, largestDivisor(global[2], std::min(items / (x * y), maxDepth))};
}

} // namespace weft::driver
