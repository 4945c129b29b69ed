#pragma once

#include "support/arithmetic.h"

#include <array>

namespace weft {

/// Sizes or positions in x, y and z.
using Extent = std::array<uint64_t, 3>;

/// Saturates.
constexpr uint64_t volume(const Extent &extent) {
  return saturatingMultiply(saturatingMultiply(extent[0], extent[1]), extent[2]);
}

/// The bytes from `begin` up to but not including `end`.
struct Interval {
  uint64_t begin = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - begin; }
  bool overlaps(const Interval &other) const { return begin < other.end && other.begin < end; }
};

/// Slices of rows of bytes, somewhere in linear memory. Rows do not overlap, and each lies after the one before.
struct Region {
  uint64_t start = 0;
  Extent extent{}; ///< Bytes in a row, rows in a slice, slices.
  uint64_t rowPitch = 0;
  uint64_t slicePitch = 0;

  static Region linear(uint64_t start, uint64_t size) { return {start, {size, 1, 1}, size, size}; }

  /// Without gaps.
  static Region dense(uint64_t start, const Extent &extent) {
    return {start, extent, extent[0], extent[0] * extent[1]};
  }

  uint64_t rowCount() const { return extent[1] * extent[2]; }

  /// Rows are numbered through all slices.
  uint64_t rowStart(uint64_t row) const { return start + row / extent[1] * slicePitch + row % extent[1] * rowPitch; }

  /// From the first byte to the last. The end saturates.
  Interval bounds() const;

  bool hasGaps() const { return bounds().size() != volume(extent); }

  /// True if some byte is in both. Interleaved regions do not overlap.
  bool overlaps(const Region &other) const;

  Region shifted(uint64_t distance) const { return {start + distance, extent, rowPitch, slicePitch}; }
};

/// Describes the same bytes of both with as few rows and slices as it can. They have the same extent.
void mergeAxes(Region &first, Region &second);

} // namespace weft
