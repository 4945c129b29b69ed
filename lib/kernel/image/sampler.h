// Addressing and filtering. Every coordinate, even NaN, leads to texels of the image or to its border, which is also
// what CLK_ADDRESS_NONE gives outside.
#pragma once

#include "texels.h"

/// What a read without a sampler behaves as.
#define PLAIN_SAMPLER (CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST)

/// The texels that a read combines: along each axis the first, the second, and the weight of the second.
typedef struct {
  int4 first, second;
  float4 weight;
  bool isLinear;  ///< If not, only `first` counts.
  bool hasBorder; ///< If not, all are in the image.
} Footprint;

FOLDED uint addressingOf(uint sampler) {
  return sampler & (CLK_ADDRESS_CLAMP_TO_EDGE | CLK_ADDRESS_CLAMP | CLK_ADDRESS_REPEAT | CLK_ADDRESS_MIRRORED_REPEAT);
}

FOLDED bool hasBorder(uint sampler) {
  return addressingOf(sampler) == CLK_ADDRESS_NONE || addressingOf(sampler) == CLK_ADDRESS_CLAMP;
}

FOLDED int4 clampToEdge(int4 position, int4 size) {
  return __builtin_elementwise_min(__builtin_elementwise_max(position, (int4)0), size - 1);
}

/// Converts whole numbers. Those outside every image, and NaN, give a position that is outside with its successor.
FOLDED int4 toPosition(float4 whole) {
  whole = whole > -2 ? whole : -2;
  return __builtin_convertvector(whole < 0x1p30f ? whole : 0x1p30f, int4);
}

/// Neither the addressing mode nor the filter applies to the index of an array.
FOLDED Footprint inLayer(Footprint footprint, [[maybe_unused]] int4 position, [[maybe_unused]] int4 size) {
#ifdef IS_ARRAY
  footprint.first.z = footprint.second.z = clampToEdge(position, size).z;
#endif
  return footprint;
}

/// Integers are always unnormalized, and name one texel.
FOLDED Footprint locate(int4 size, uint sampler, int4 position) {
  int4 texel = hasBorder(sampler) ? position : clampToEdge(position, size);
  return inLayer((Footprint){.first = texel, .hasBorder = hasBorder(sampler)}, position, size);
}

FOLDED Footprint locate(int4 size, uint sampler, float4 coordinate) {
  uint addressing = addressingOf(sampler);
  bool isLinear = sampler & CLK_FILTER_LINEAR;
  float4 u = coordinate;
  if (addressing == CLK_ADDRESS_REPEAT) u -= __builtin_elementwise_floor(u);
  if (addressing == CLK_ADDRESS_MIRRORED_REPEAT)
    u = __builtin_elementwise_abs(u - 2 * __builtin_elementwise_roundeven(0.5f * u));
  if (sampler & CLK_NORMALIZED_COORDS_TRUE) u *= __builtin_convertvector(size, float4);
  if (isLinear) u -= 0.5f;

  float4 whole = __builtin_elementwise_floor(u);
  int4 first = toPosition(whole), second = first + 1;
  if (addressing == CLK_ADDRESS_REPEAT) {
    // The linear filter can start just before the image, and rounding can take the nearest texel just past it.
    first = as_uint4(first) < as_uint4(size) ? first : isLinear ? size - 1 : 0;
    second = as_uint4(second) < as_uint4(size) ? second : 0;
  } else if (!hasBorder(sampler)) {
    first = clampToEdge(first, size);
    second = clampToEdge(second, size);
  }
  return inLayer((Footprint){first, second, u - whole, isLinear, hasBorder(sampler)},
                 toPosition(__builtin_elementwise_roundeven(coordinate)), size);
}

/// The test becomes the mask of a load. A clamped position would not be contiguous near the edges.
FOLDED uint4 fetch(ulong image, Footprint footprint, int4 position) {
  return (!footprint.hasBorder | contains(image, position)) ? loadChannels(image, position) : 0;
}

/// The nearest filter is one corner of the same loop, so a kernel that does not know its sampler has one copy of the
/// formats' code. Where the sampler is known, the loop is unrolled.
FOLDED float4 filter(ulong image, Footprint footprint) {
  Format format = formatOf(image);
  // The optimiser may drop an addition of this zero, and not of the positive one.
  float4 sum = -0.0f;
  for (int corner = 0; corner < (footprint.isLinear ? 1 << AXES : 1); corner++) {
    int4 isSecond = (corner & (int4)(1, 2, 4, 0)) != 0;
    float4 weights = isSecond ? footprint.weight : 1 - footprint.weight;
    float weight = footprint.isLinear ? weights.x * (AXES >= 2 ? weights.y : 1) * (AXES == 3 ? weights.z : 1) : 1;
    sum += weight * decode(format, fetch(image, footprint, isSecond ? footprint.second : footprint.first));
  }
  return scaleDown(format, sum);
}
