// From the bits of a texel to a colour, and back. A texel passes through three forms, each with four elements:
//
//   words      as it lies in memory
//   channels   one number for each, in the order of memory
//   colour     red, green, blue and alpha
//
// The format is usually a constant, and then only a few shifts remain. Where it is not, the code is short because the
// formats share it.
#pragma once

#include "builtin.h"

#pragma OPENCL FP_CONTRACT ON

/// CLK_* values.
typedef struct {
  uint order, type;
} Format;

/// Sets of channel orders, or of channel types. The low five bits tell each from the others.
#define SET(name) (1U << CLK_##name % 32)
#define IS_IN(value, set) ((bool)((set) >> (value) % 32 & 1))

#define TYPES_OF_8_BITS (SET(SNORM_INT8) | SET(UNORM_INT8) | SET(SIGNED_INT8) | SET(UNSIGNED_INT8))
#define TYPES_OF_32_BITS (SET(SIGNED_INT32) | SET(UNSIGNED_INT32) | SET(FLOAT))
#define SIGNED_TYPES (SET(SNORM_INT8) | SET(SNORM_INT16) | SET(SIGNED_INT8) | SET(SIGNED_INT16) | SET(SIGNED_INT32))
#define ORDERS_OF_2_CHANNELS (SET(RG) | SET(RA))
#define ORDERS_OF_4_CHANNELS (SET(RGBA) | SET(BGRA) | SET(ARGB) | SET(sRGBA))

FOLDED bool isSigned(Format format) { return IS_IN(format.type, SIGNED_TYPES); }
FOLDED bool isReal(Format format) { return IS_IN(format.type, SET(HALF_FLOAT) | SET(FLOAT)); }

FOLDED uint log2ChannelBytes(Format format) {
  return IS_IN(format.type, TYPES_OF_8_BITS) ? 0 : 1 + IS_IN(format.type, TYPES_OF_32_BITS);
}

FOLDED uint log2TexelBytes(Format format) {
  return log2ChannelBytes(format) +
         (IS_IN(format.order, ORDERS_OF_4_CHANNELS) ? 2 : IS_IN(format.order, ORDERS_OF_2_CHANNELS));
}

FOLDED uint channelBits(Format format) { return 8 << log2ChannelBytes(format); }
FOLDED uint channelMask(Format format) { return UINT_MAX >> (32 - channelBits(format)); }

/// The greatest integer that a channel holds, which in a normalized type stands for 1.
FOLDED uint greatestChannel(Format format) { return channelMask(format) >> isSigned(format); }

/// Where each channel starts in its word.
FOLDED uint4 channelShifts(Format format) { return (uint4)(0, 1, 2, 3) * channelBits(format) % 32; }

/// Signed channels get their sign extended.
FOLDED uint4 unpack(Format format, uint4 words) {
  uint bits = channelBits(format);
  uint4 holders = bits == 8 ? words.xxxx : bits == 16 ? words.xxyy : words;
  uint4 raised = holders << (32 - bits - channelShifts(format));
  return isSigned(format) ? as_uint4(as_int4(raised) >> (32 - bits)) : raised >> (32 - bits);
}

FOLDED uint4 pack(Format format, uint4 channels) {
  uint bits = channelBits(format);
  uint4 placed = (channels & channelMask(format)) << channelShifts(format);
  uint2 pairs = placed.even | placed.odd;
  return bits == 8 ? (uint4)(pairs.x | pairs.y) : bits == 16 ? pairs.xyxy : placed;
}

/// sRGB's transfer function, from and to the range 0 to 255, with a relative error below 2^-18. Its power t^2.4 is
/// t^2 * sqrt(t)^0.8, where the second factor is a minimax polynomial that is exact at 1.
FOLDED float4 linearFromSrgb(float4 encoded) {
  float4 t = (encoded - 255) * (1 / (255 * 1.055f)) + 1;
  float4 d = __builtin_elementwise_sqrt(t) - 1;
  float4 tail = ((-0.11746267f * d - 0.15415289f) * d - 0.11888908f) * d + 0.0026498686f;
  float4 power = t * t * (((tail * d - 0.08381804f) * d + 0.7998348f) * d * 255 + 255);
  return encoded <= 0.04045f * 255 ? encoded * (1 / 12.92f) : power;
}

/// Numbers that may be interpolated. Those of a normalized type still have to pass through `scaleDown`, which a filter
/// thus needs only once.
FOLDED float4 decode(Format format, uint4 channels) {
  if (format.type == CLK_FLOAT) return as_float4(channels);
  if (format.type == CLK_HALF_FLOAT)
    return __builtin_convertvector(as_half4(__builtin_convertvector(channels, ushort4)), float4);
  int4 integers = as_int4(channels);
  if (isSigned(format)) integers = __builtin_elementwise_max(integers, (int4)(-(int)greatestChannel(format)));
  float4 values = __builtin_convertvector(integers, float4);
  return format.order == CLK_sRGBA ? (float4)(linearFromSrgb(values).xyz, values.w) : values;
}

/// 1 / n is 1 / (n + 1), a power of two, plus a little. Unlike a plain reciprocal, the two products give the correctly
/// rounded quotient for every integer of a channel, fused or not.
FOLDED float4 scaleDown(Format format, float4 values) {
  if (isReal(format)) return values;
  float greatest = greatestChannel(format);
  return values * (1 / (greatest + 1)) + values * (1 / (greatest * (greatest + 1)));
}

FOLDED uint4 encode(Format format, float4 values) {
  if (format.type == CLK_FLOAT) return as_uint4(values);
  if (format.type == CLK_HALF_FLOAT)
    return __builtin_convertvector(as_ushort4(__builtin_convertvector(values, half4)), uint4);
  // The mask changes no normalized type, and keeps the conversion defined for an image of 32-bit integers.
  float greatest = greatestChannel(format) & USHRT_MAX, least = isSigned(format) ? -greatest - 1 : 0;
  float4 scaled = values * greatest;
  if (isSigned(format)) scaled = scaled == scaled ? scaled : 0;
  scaled = scaled > least ? scaled : least;
  scaled = scaled < greatest ? scaled : greatest;
  return as_uint4(__builtin_convertvector(__builtin_elementwise_roundeven(scaled), int4));
}

FOLDED uint4 saturate(Format format, uint4 values) {
  uint4 greatest = greatestChannel(format);
  if (!isSigned(format)) return __builtin_elementwise_min(values, greatest);
  int4 raised = __builtin_elementwise_max(as_int4(values), as_int4(~greatest));
  return as_uint4(__builtin_elementwise_min(raised, as_int4(greatest)));
}

/// `one` has the bits of an opaque alpha. Channels of zeros give the border colour.
FOLDED uint4 colourOf(Format format, uint4 channels, uint one) {
  switch (format.order) {
  case CLK_R: return (uint4)(channels.x, 0, 0, one);
  case CLK_A: return (uint4)(0, 0, 0, channels.x);
  case CLK_RG: return (uint4)(channels.xy, 0, one);
  case CLK_RA: return (uint4)(channels.x, 0, 0, channels.y);
  case CLK_BGRA: return channels.zyxw;
  case CLK_ARGB: return channels.yzwx;
  case CLK_INTENSITY: return channels.xxxx;
  case CLK_LUMINANCE: return (uint4)(channels.xxx, one);
  default: return channels;
  }
}

FOLDED uint4 channelsOf(Format format, uint4 colour) {
  switch (format.order) {
  case CLK_A:
  case CLK_ARGB: return colour.wxyz;
  case CLK_RA: return colour.xwzw;
  case CLK_BGRA: return colour.zyxw;
  default: return colour;
  }
}
