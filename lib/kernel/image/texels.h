// Where texels lie in memory. A position is a column, a row and a slice, which is a layer of an array or a plane of a
// 3-D image; those that the image type lacks are ignored.
#pragma once

#include "format.h"
#include "surface.h"

#define TAG_SHIFT 48 // As `abi::imageTagShift`.

#if defined(IS_ARRAY) || AXES == 3
#define HAS_SLICES 1
#else
#define HAS_SLICES 0
#endif

/// `image` is from `__weft_bits`, here and below.
FOLDED constant Image *descriptorOf(ulong image) { return (constant Image *)(image & ((1UL << TAG_SHIFT) - 1)); }

FOLDED Format formatOf(ulong image) {
  uint tag = image >> TAG_SHIFT;
  return (Format){.order = 0x1000 | tag >> 8, .type = 0x1000 | (tag & 0xFF)};
}

FOLDED int4 sizeOf(ulong image) {
  constant Image *descriptor = descriptorOf(image);
  int slices = AXES == 3 ? descriptor->depth : HAS_SLICES ? descriptor->layers : 1;
  return (int4)(descriptor->width, AXES >= 2 ? descriptor->height : 1, slices, 1);
}

FOLDED bool contains(ulong image, int4 position) {
  uint4 size = as_uint4(sizeOf(image)), at = as_uint4(position);
  bool isInside = at.x < size.x;
  if (AXES >= 2) isInside &= at.y < size.y;
  if (HAS_SLICES) isInside &= at.z < size.z;
  return isInside;
}

/// Counting texels within a slice keeps the index in 32 bits, which is what a gather takes. `maxSlicePixels` in the
/// device's capabilities ensures that it fits.
typedef struct {
  global uchar *slice;
  int index;
} Address;

FOLDED Address addressOf(ulong image, int4 position) {
  constant Image *descriptor = descriptorOf(image);
  Address address = {descriptor->pixels, position.x};
  if (AXES >= 2) address.index += position.y * (int)(descriptor->rowPitch >> log2TexelBytes(formatOf(image)));
  if (HAS_SLICES) address.slice += (uint)position.z * descriptor->slicePitch;
  return address;
}

// The application's memory may be aligned only for the channels.
typedef uint2 __attribute__((aligned(2))) TwoWords;
typedef uint4 __attribute__((aligned(4))) FourWords;

#define TEXEL(Type, address) ((global Type *)(address).slice)[(address).index]

FOLDED uint4 loadChannels(ulong image, int4 position) {
  Format format = formatOf(image);
  Address address = addressOf(image, position);
  uint4 words = 0;
  switch (log2TexelBytes(format)) {
  case 0: words.x = TEXEL(uchar, address); break;
  case 1: words.x = TEXEL(ushort, address); break;
  case 2: words.x = TEXEL(uint, address); break;
  case 3: words.xy = TEXEL(TwoWords, address); break;
  default: words = TEXEL(FourWords, address);
  }
  return unpack(format, words);
}

#define STORE(Type, texel)                                                                                             \
  TEXEL(Type, address) = texel;                                                                                        \
  if (AXES == 3 && descriptorOf(image)->surface) __weft_write_surface(descriptorOf(image)->surface - 1, position, texel)

FOLDED void storeChannels(ulong image, int4 position, uint4 channels) {
  Format format = formatOf(image);
  Address address = addressOf(image, position);
  uint4 words = pack(format, channels);
  switch (log2TexelBytes(format)) {
  case 0: STORE(uchar, (uchar)words.x); break;
  case 1: STORE(ushort, (ushort)words.x); break;
  case 2: STORE(uint, words.x); break;
  case 3: STORE(TwoWords, words.xy); break;
  default: STORE(FourWords, words);
  }
}
