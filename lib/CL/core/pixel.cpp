#include "CL/core/pixel.h"

#include <CL/cl_half.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <string_view>

namespace weft {
namespace {

/// A pixel's channels in the order of memory, with 'x' for padding. Empty for an unknown order.
std::string_view channelsOf(cl_channel_order order) {
  switch (order) {
  case CL_R:
  case CL_DEPTH:
  case CL_INTENSITY:
  case CL_LUMINANCE: return "r";
  case CL_A: return "a";
  case CL_RG: return "rg";
  case CL_RA: return "ra";
  case CL_Rx: return "rx";
  case CL_RGx: return "rgx";
  case CL_RGB:
  case CL_sRGB: return "rgb";
  case CL_RGBx:
  case CL_sRGBx: return "rgbx";
  case CL_RGBA:
  case CL_sRGBA: return "rgba";
  case CL_BGRA:
  case CL_sBGRA: return "bgra";
  case CL_ARGB: return "argb";
  case CL_ABGR: return "abgr";
  default: return {};
  }
}

/// Zero for an unknown type, and for one that packs all channels together.
uint64_t channelBytes(cl_channel_type type) {
  switch (type) {
  case CL_SNORM_INT8:
  case CL_UNORM_INT8:
  case CL_SIGNED_INT8:
  case CL_UNSIGNED_INT8: return 1;
  case CL_SNORM_INT16:
  case CL_UNORM_INT16:
  case CL_SIGNED_INT16:
  case CL_UNSIGNED_INT16:
  case CL_HALF_FLOAT: return 2;
  case CL_SIGNED_INT32:
  case CL_UNSIGNED_INT32:
  case CL_FLOAT: return 4;
  default: return 0;
  }
}

bool isSrgb(cl_channel_order order) {
  return order == CL_sRGB || order == CL_sRGBx || order == CL_sRGBA || order == CL_sBGRA;
}

float encodeSrgb(float linear) {
  return static_cast<float>(linear < 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055);
}

template <class Integer> Integer saturate(int64_t value) {
  return std::clamp<int64_t>(value, std::numeric_limits<Integer>::min(), std::numeric_limits<Integer>::max());
}

/// Rounds to nearest even, whatever the rounding mode of the application's thread.
template <class Integer> Integer normalize(float value) {
  if (std::isnan(value)) return 0;
  float scaled = std::clamp(value, -2.0F, 2.0F) * std::numeric_limits<Integer>::max();
  return saturate<Integer>(static_cast<int64_t>(scaled - std::remainder(scaled, 1.0F)));
}

/// `given` has the bits of a float, an int or a uint, as the type demands. The channel is in the result's low bytes.
uint32_t packChannel(cl_channel_type type, uint32_t given) {
  auto real = std::bit_cast<float>(given);
  switch (type) {
  case CL_SNORM_INT8: return static_cast<uint8_t>(normalize<int8_t>(real));
  case CL_SNORM_INT16: return normalize<int16_t>(real);
  case CL_UNORM_INT8: return normalize<uint8_t>(real);
  case CL_UNORM_INT16: return normalize<uint16_t>(real);
  case CL_SIGNED_INT8: return static_cast<uint8_t>(saturate<int8_t>(static_cast<int32_t>(given)));
  case CL_SIGNED_INT16: return saturate<int16_t>(static_cast<int32_t>(given));
  case CL_UNSIGNED_INT8: return saturate<uint8_t>(given);
  case CL_UNSIGNED_INT16: return saturate<uint16_t>(given);
  case CL_HALF_FLOAT: return cl_half_from_float(real, CL_HALF_RTE);
  default: return given;
  }
}

} // namespace

uint64_t pixelBytes(driver::PixelFormat format) {
  bool isRgb = format.order == CL_RGB || format.order == CL_RGBx;
  switch (format.type) {
  case CL_UNORM_SHORT_565:
  case CL_UNORM_SHORT_555: return isRgb ? 2 : 0;
  case CL_UNORM_INT_101010: return isRgb ? 4 : 0;
  case CL_UNORM_INT_101010_2: return format.order == CL_RGBA ? 4 : 0;
  default: return channelsOf(format.order).size() * channelBytes(format.type);
  }
}

void packPixel(driver::PixelFormat format, const void *color, std::span<std::byte> pixel) {
  // The colour of a depth image has one component.
  std::array<uint32_t, 4> components{};
  std::memcpy(components.data(), color, format.order == CL_DEPTH ? sizeof(uint32_t) : sizeof components);
  if (isSrgb(format.order))
    for (uint32_t &component : std::span(components).first<3>())
      component = std::bit_cast<uint32_t>(encodeSrgb(std::bit_cast<float>(component)));

  uint64_t bytes = channelBytes(format.type);
  for (char channel : channelsOf(format.order)) {
    uint32_t packed = channel == 'x' ? 0 : packChannel(format.type, components[std::string_view("rgba").find(channel)]);
    std::memcpy(pixel.data(), &packed, bytes);
    pixel = pixel.subspan(bytes);
  }
}

} // namespace weft
