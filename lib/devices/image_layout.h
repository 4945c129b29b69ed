// What an image is, apart from its bytes.
#pragma once

#include "support/region.h"

#include <CL/cl.h>

#include <algorithm>

namespace weft::driver {

struct PixelFormat {
  cl_channel_order order = 0;
  cl_channel_type type = 0;

  bool operator==(const PixelFormat &) const = default;

  /// The bytes of a channel if a GPU's texture units read the format as floats, and otherwise zero.
  unsigned filteredChannelBytes() const {
    if (order == CL_sRGBA || order == CL_DEPTH) return 0;
    switch (type) {
    case CL_SNORM_INT8:
    case CL_UNORM_INT8: return 1;
    case CL_SNORM_INT16:
    case CL_UNORM_INT16:
    case CL_HALF_FLOAT: return 2;
    default: return type == CL_FLOAT ? 4 : 0;
    }
  }
};

struct ImageLayout {
  cl_mem_object_type type = 0;
  PixelFormat format;
  uint64_t pixelBytes = 0;
  /// Pixels in a row, rows in a slice, and slices. The layers of an array, 1-D or 2-D, are its slices.
  Extent size{1, 1, 1};
  uint64_t rowPitch = 0;
  uint64_t slicePitch = 0;
  /// As the application gave it. The levels of a mipmapped image follow each other, and have no padding.
  uint32_t levels = 0;

  bool isArray() const { return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY; }
  bool hasSlices() const { return isArray() || type == CL_MEM_OBJECT_IMAGE3D; }
  bool hasRows() const {
    return type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY || type == CL_MEM_OBJECT_IMAGE3D;
  }

  bool isMipmapped() const { return levels > 1; }

  /// One level, as an image of its own.
  ImageLayout level(uint32_t index) const {
    ImageLayout one = *this;
    one.levels = 0;
    if (index == 0) return one;
    for (size_t axis = 0; axis < (isArray() ? 2 : 3); ++axis)
      one.size[axis] = std::max<uint64_t>(size[axis] >> index, 1);
    one.rowPitch = one.size[0] * pixelBytes, one.slicePitch = one.rowPitch * one.size[1];
    return one;
  }

  /// Where that level starts. Saturates.
  uint64_t levelOffset(uint32_t index) const {
    uint64_t offset = 0;
    while (index-- > 0)
      offset = saturatingAdd(offset, saturatingMultiply(level(index).slicePitch, level(index).size[2]));
    return offset;
  }

  /// With the padding after the last row and slice.
  uint64_t bytes() const { return levelOffset(std::max(levels, 1U)); }

  /// The bytes of a box of pixels that lies inside the image.
  Region region(const Extent &origin, const Extent &extent) const {
    return {origin[0] * pixelBytes + origin[1] * rowPitch + origin[2] * slicePitch,
            {extent[0] * pixelBytes, extent[1], extent[2]},
            rowPitch,
            slicePitch};
  }
  Region whole() const { return isMipmapped() ? Region::linear(0, bytes()) : region({}, size); }
};

} // namespace weft::driver
