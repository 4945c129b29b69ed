#include "CL/api/range.h"

#include "support/error.h"

#include <fmt/ranges.h>

namespace weft {
namespace {

void checkLocalSize(const driver::Range &range, const KernelInfo &kernel, const driver::Capabilities &device) {
  require(std::ranges::equal(range.local, device.maxGroupExtent, std::less_equal()), CL_INVALID_WORK_ITEM_SIZE,
          "the local size {} is over the limits of {} in a dimension", range.local, device.maxGroupExtent);
  require(volume(range.local) != 0 && volume(range.local) <= device.maxGroupSize, CL_INVALID_WORK_GROUP_SIZE,
          "a group has 1 to {} work-items, which the local size {} does not give", device.maxGroupSize, range.local);
  require(!kernel.requiredLocalSize[0] || std::ranges::equal(range.local, kernel.requiredLocalSize),
          CL_INVALID_WORK_GROUP_SIZE, "kernel {} requires the local size {}, not {}", kernel.name,
          kernel.requiredLocalSize, range.local);
  require((device.nonUniformGroups && !kernel.needsUniformGroups) || range.hasUniformGroups(),
          CL_INVALID_WORK_GROUP_SIZE, "the local size {} does not divide the global size {}", range.local,
          range.global);
}

} // namespace

driver::Range checkedRange(const GivenRange &given, const KernelInfo &kernel, const driver::Capabilities &device) {
  require(given.dimensions >= 1 && given.dimensions <= 3, CL_INVALID_WORK_DIMENSION,
          "a range has 1 to 3 dimensions, not {}", given.dimensions);
  driver::Range range{.dimensions = given.dimensions};
  for (size_t axis = 0; axis < given.dimensions; ++axis) {
    range.global[axis] = given.global ? given.global[axis] : 0;
    range.offset[axis] = given.offset ? given.offset[axis] : 0;
    require(range.offset[axis] <= SIZE_MAX - range.global[axis], CL_INVALID_GLOBAL_OFFSET,
            "the offset {} plus the size {} overflows", range.offset[axis], range.global[axis]);
  }
  require(volume(range.global) != overflowed, CL_INVALID_GLOBAL_WORK_SIZE,
          "the global size {} has more work-items than can be counted", range.global);

  if (given.local) {
    range.local = {1, 1, 1};
    std::copy_n(given.local, given.dimensions, range.local.begin());
  } else if (kernel.requiredLocalSize[0]) {
    std::ranges::copy(kernel.requiredLocalSize, range.local.begin());
  } else {
    return range;
  }
  checkLocalSize(range, kernel, device);
  return range;
}

} // namespace weft
