// What an image is, apart from its bytes.
#pragma once

#include "support/region.h"

#include <CL/cl.h>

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

  bool isArray() const { return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY; }
  bool hasSlices() const { return isArray() || type == CL_MEM_OBJECT_IMAGE3D; }
  bool hasRows() const {
    return type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY || type == CL_MEM_OBJECT_IMAGE3D;
  }

  /// With the padding after the last row and slice. Saturates.
  uint64_t bytes() const { return saturatingMultiply(slicePitch, size[2]); }

  /// The bytes of a box of pixels that lies inside the image.
  Region region(const Extent &origin, const Extent &extent) const {
    return {origin[0] * pixelBytes + origin[1] * rowPitch + origin[2] * slicePitch,
            {extent[0] * pixelBytes, extent[1], extent[2]},
            rowPitch,
            slicePitch};
  }
  Region whole() const { return region({}, size); }
};

} // namespace weft::driver
