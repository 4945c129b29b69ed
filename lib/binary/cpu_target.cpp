#include "binary/cpu_target.h"

#include <algorithm>

namespace weft {

uint32_t lanesOf(std::string_view cpu) {
  if (cpu == "x86-64" || cpu == "x86-64-v2") return 4;
  if (cpu == "x86-64-v3") return 8;
  if (cpu == "x86-64-v4") return 16;
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq"))
    return 16;
  return __builtin_cpu_supports("avx2") ? 8 : 4;
}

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
