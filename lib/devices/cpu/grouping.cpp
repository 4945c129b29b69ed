#include "devices/cpu/grouping.h"

#include "devices/common/local_size.h"
#include "devices/cpu/tuning.h"

#include <algorithm>

namespace weft::cpu {
namespace {

uint64_t balancedSize(const Extent &global, uint32_t threads, uint64_t limit) {
  return std::min(volume(global) / (threads * tuning::groupsPerThread), limit);
}

/// Cuts `length` into runs of about `limit` at most, as even as multiples of `step` allow.
uint64_t evenRun(uint64_t length, uint64_t limit, uint64_t step) {
  if (length <= std::max(limit, step)) return length;
  uint64_t runs = divideUp(length, std::max(limit, step));
  return std::min(roundUp(divideUp(length, runs), step), length);
}

} // namespace

Extent chooseLocalSize(const Extent &global, uint32_t lanes, uint32_t threads) {
  uint64_t items = std::max<uint64_t>(balancedSize(global, threads, tuning::visibleGroupSize), lanes);
  return driver::uniformLocalSize(global, items, lanes);
}

Extent regroup(const driver::Range &range, const KernelCode &code, uint32_t threads) {
  Extent global = range.global;
  const Extent &own = range.local;
  const auto &tile = code.tile;
  uint64_t limit = std::min(tuning::hiddenGroupSize, optionalScratchBytes / std::max<uint64_t>(code.scratchPerItem, 1));
  uint64_t items = std::max<uint64_t>(balancedSize(global, threads, limit), tile[0]);
  // A work-item may wait for any other of the application's group, or of an earlier group.
  if (code.mayWait && own != Extent{})
    return {std::max(evenRun(global[0], items / (own[1] * own[2]), own[0]), own[0]), own[1], own[2]};
  std::swap(global[0], global[code.axis]);
  uint64_t x = evenRun(global[0], items / std::min<uint64_t>(tile[1], global[1]), tile[0]);
  uint64_t y = evenRun(global[1], items / x, tile[1]);
  Extent local{x, y, evenRun(global[2], items / (x * y), 1)};
  std::swap(local[0], local[code.axis]);
  return local;
}

} // namespace weft::cpu
