#include "support/region.h"

namespace weft {

Interval Region::bounds() const {
  uint64_t lastRow =
      saturatingAdd(saturatingMultiply(extent[2] - 1, slicePitch), saturatingMultiply(extent[1] - 1, rowPitch));
  return {start, saturatingAdd(saturatingAdd(start, lastRow), extent[0])};
}

bool Region::overlaps(const Region &other) const {
  if (!bounds().overlaps(other.bounds())) return false;
  for (uint64_t row = 0, otherRow = 0; row < rowCount() && otherRow < other.rowCount();) {
    Interval mine{rowStart(row), rowStart(row) + extent[0]};
    Interval theirs{other.rowStart(otherRow), other.rowStart(otherRow) + other.extent[0]};
    if (mine.overlaps(theirs)) return true;
    ++(mine.end < theirs.end ? row : otherRow);
  }
  return false;
}

void mergeAxes(Region &first, Region &second) {
  auto mergeSlices = [&] {
    auto follow = [](const Region &region) { return region.slicePitch == region.rowPitch * region.extent[1]; };
    if (first.extent[1] != 1 && !(follow(first) && follow(second))) return;
    for (Region *region : {&first, &second}) {
      if (region->extent[1] == 1) region->rowPitch = region->slicePitch;
      region->extent = {region->extent[0], region->rowCount(), 1};
    }
  };
  if (first.extent[2] > 1) mergeSlices();
  if (first.rowPitch != first.extent[0] || second.rowPitch != second.extent[0]) return;
  for (Region *region : {&first, &second}) {
    region->extent = {region->extent[0] * region->extent[1], region->extent[2], 1};
    region->rowPitch = region->slicePitch;
  }
}

} // namespace weft
