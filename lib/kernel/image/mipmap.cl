// cl_khr_mipmap_image and cl_khr_mipmap_image_writes, for the type IMAGE. Each level has a descriptor of its own, which
// follows that of the level before. So a level is read and written as any other image is.
#include "access.h"

// As `abi::SamplerBits` and `abi::lodBits`.
#define LINEAR_BETWEEN_LEVELS 0x40
FOLDED float lodAt(ulong sampler, uint shift) { return (uint)(sampler >> shift & 0xFFFFFF) * 0x1p-16f; }

FOLDED int levelCount(ulong image) { return descriptorOf(image)->levels; }
FOLDED ulong levelOf(ulong image, int level) { return image + level * sizeof(Image); }

/// NaN gives the least.
FOLDED float clampLod(ulong image, ulong sampler, float lod) {
  const float least = lodAt(sampler, 16), most = 32 - lodAt(sampler, 40), last = levelCount(image) - 1;
  lod = lod > least ? lod : least;
  lod = lod < most ? lod : most;
  return lod < last ? lod : last;
}

FOLDED int nearestLevel(float lod) { return (int)__builtin_elementwise_ceil(lod + 0.5f) - 1; }

HELPER uint4 readIntegersAt(ulong image, ulong sampler, float4 position, float lod) {
  return readIntegers(levelOf(image, nearestLevel(clampLod(image, sampler, lod))), sampler, position);
}

HELPER float4 readRealsAt(ulong image, ulong sampler, float4 position, float lod) {
  lod = clampLod(image, sampler, lod);
  const int first = sampler & LINEAR_BETWEEN_LEVELS ? (int)lod : nearestLevel(lod);
  const float weight = sampler & LINEAR_BETWEEN_LEVELS ? lod - first : 0;
  const float4 colour = readReals(levelOf(image, first), sampler, position);
  if (weight == 0) return colour;
  return (1 - weight) * colour + weight * readReals(levelOf(image, first + 1), sampler, position);
}

#if AXES == 1
#define Gradient float
#define SQUARE_IN_TEXELS(gradient, size) (gradient * size.x) * (gradient * size.x)
#elif AXES == 2
#define Gradient float2
#define SQUARE_IN_TEXELS(gradient, size) dot(gradient *size.xy, gradient *size.xy)
#else
#define Gradient float4
#define SQUARE_IN_TEXELS(gradient, size) dot(gradient.xyz *size.xyz, gradient.xyz *size.xyz)
#endif

/// The logarithm of the longer step.
FOLDED float lodOf(ulong image, Gradient alongX, Gradient alongY) {
  const float4 size = __builtin_convertvector(sizeOf(image), float4);
  return 0.5f * log2(fmax(SQUARE_IN_TEXELS(alongX, size), SQUARE_IN_TEXELS(alongY, size)));
}

#define SAMPLE(suffix, Colour, kind, from, to, access)                                                                 \
  BUILTIN Colour read_image##suffix(access IMAGE image, sampler_t sampler, COORDINATE(float) coordinate, float lod) {  \
    return from(read##kind##At(__weft_bits(image), __weft_bits(sampler), POSITION(float, coordinate), lod));           \
  }                                                                                                                    \
  BUILTIN Colour read_image##suffix(access IMAGE image, sampler_t sampler, COORDINATE(float) coordinate,               \
                                    Gradient alongX, Gradient alongY) {                                                \
    return read_image##suffix(image, sampler, coordinate, lodOf(__weft_bits(image), alongX, alongY));                  \
  }
EACH_COLOUR(SAMPLE, read_only)
EACH_COLOUR(SAMPLE, read_write)

#define WRITE(suffix, Colour, kind, from, to, access)                                                                  \
  BUILTIN void write_image##suffix(access IMAGE image, COORDINATE(int) coordinate, int level, Colour colour) {         \
    if ((uint)level < (uint)levelCount(__weft_bits(image)))                                                            \
      write##kind(levelOf(__weft_bits(image), level), POSITION(int, coordinate), to(colour));                          \
  }
EACH_COLOUR(WRITE, write_only)
EACH_COLOUR(WRITE, read_write)

QUERY(int, num_mip_levels, levelCount(image))
