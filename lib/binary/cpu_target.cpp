#include "binary/cpu_target.h"

#include <algorithm>

namespace weft {

void specializeForRange(Specialization &specialization, bool observesGroups, const Extent &global, const Extent &local,
                        uint32_t lanes, uint32_t threads) {
  // With fewer groups than this for each thread, its runs of them are too short to fill vectors.
  constexpr uint64_t mergedGroupsPerThread = 64;
  if (!observesGroups) {
    // x is the usual choice, so it is given up later than the others.
    specialization.shortAxes = (global[0] * 4 <= lanes) | (global[1] * 2 < lanes) << 1 | (global[2] * 2 < lanes) << 2;
    // The lanes of one vector would leave most threads without work.
    if (threads > 1 && volume(global) <= 2ULL * threads) specialization.shortAxes = 0b111;
  } else if (local != Extent{}) {
    std::ranges::copy(local, specialization.localSize.begin());
    specialization.manyTinyGroups = volume(local) < lanes && global[0] / local[0] >= threads * mergedGroupsPerThread;
  }
}

} // namespace weft
