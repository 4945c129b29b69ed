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

} // namespace weft
