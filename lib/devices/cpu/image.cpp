#include "devices/cpu/image.h"

#include <bit>

namespace weft::cpu {
namespace {

std::vector<driver::ImageFormat> formats() {
  std::vector<driver::ImageFormat> all;
  auto add = [&](std::initializer_list<cl_channel_order> orders, std::initializer_list<cl_channel_type> types) {
    for (cl_channel_order order : orders)
      for (cl_channel_type type : types) all.push_back({{order, type}});
  };
  add({CL_R, CL_A, CL_RG, CL_RA, CL_RGBA},
      {CL_SNORM_INT8, CL_SNORM_INT16, CL_UNORM_INT8, CL_UNORM_INT16, CL_SIGNED_INT8, CL_SIGNED_INT16, CL_SIGNED_INT32,
       CL_UNSIGNED_INT8, CL_UNSIGNED_INT16, CL_UNSIGNED_INT32, CL_HALF_FLOAT, CL_FLOAT});
  add({CL_BGRA, CL_ARGB}, {CL_SNORM_INT8, CL_UNORM_INT8, CL_SIGNED_INT8, CL_UNSIGNED_INT8});
  add({CL_INTENSITY, CL_LUMINANCE},
      {CL_SNORM_INT8, CL_SNORM_INT16, CL_UNORM_INT8, CL_UNORM_INT16, CL_HALF_FLOAT, CL_FLOAT});
  add({CL_DEPTH}, {CL_UNORM_INT16, CL_FLOAT});
  all.push_back({.pixel = {CL_sRGBA, CL_UNORM_INT8}, .isWritable = false});
  return all;
}

} // namespace

driver::ImageCapabilities imageCapabilities() {
  return {.formats = formats(),
          .maxSide2D = 16384,
          .maxSide3D = 2048,
          .maxLayers = 2048,
          .maxBufferPixels = 1 << 27,
          .maxSlicePixels = uint64_t{1} << 31, // Kernels find a pixel within its slice by an `int`.
          .maxArguments = 128};
}

Image::Image(uint64_t address, const driver::ImageLayout &layout)
    : description_{.pixels = std::bit_cast<std::byte *>(address),
                   .rowPitch = layout.rowPitch,
                   .slicePitch = layout.slicePitch,
                   .width = static_cast<int32_t>(layout.size[0]),
                   .height = static_cast<int32_t>(layout.size[1]),
                   .depth = static_cast<int32_t>(layout.isArray() ? 1 : layout.size[2]),
                   .layers = static_cast<int32_t>(layout.isArray() ? layout.size[2] : 1)},
      tag_(abi::formatTag(layout.format.order, layout.format.type)) {}

uint64_t Image::argument() const {
  return reinterpret_cast<uintptr_t>(&description_) | uint64_t{tag_} << abi::imageTagShift;
}

} // namespace weft::cpu
