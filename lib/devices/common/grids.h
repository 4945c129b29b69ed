// A GPU launches groups of one size, and only so many at once.
#pragma once

#include "binary/gpu_abi.h"
#include "devices/command.h"

namespace weft::driver {

/// Whether all the range's groups are of one size, and at most `most` in each dimension.
inline bool isOneGrid(const Range &range, const Extent &most) {
  for (size_t axis = 0; axis < 3; ++axis)
    if (range.global[axis] / range.local[axis] > most[axis]) return false;
  return range.hasUniformGroups();
}

/// All but the first group, which each grid has its own of.
inline abi::GpuLaunch describeRange(const Range &range, uint64_t globals, uint64_t printRecords) {
  abi::GpuLaunch launch{.globalSize = range.global,
                        .globalOffset = range.offset,
                        .localSize = range.local,
                        .dimensions = range.dimensions,
                        .globals = globals,
                        .printRecords = printRecords};
  std::ranges::transform(range.global, range.local, launch.groupCount.begin(), divideUp);
  return launch;
}

struct Grid {
  Extent firstGroup{}, groupCount{}, groupSize{};
};

/// Calls `visit` with grids that together are the range. The last two arguments are for the recursion.
void forEachGrid(const Range &range, const Extent &most, const auto &visit, Grid grid = {}, size_t axis = 3) {
  if (axis-- == 0) return visit(grid);
  uint64_t whole = range.global[axis] / range.local[axis], rest = range.global[axis] % range.local[axis];
  for (uint64_t first = 0; first < whole + (rest != 0); first += grid.groupCount[axis]) {
    grid.firstGroup[axis] = first;
    grid.groupCount[axis] = first < whole ? std::min(whole - first, most[axis]) : 1;
    grid.groupSize[axis] = first < whole ? range.local[axis] : rest;
    forEachGrid(range, most, visit, grid, axis);
  }
}

} // namespace weft::driver
