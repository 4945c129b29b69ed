// What the built-in functions of the type IMAGE are made of. It has AXES dimensions besides the index of an array.
// IS_ARRAY, IS_BUFFER and IS_DEPTH are defined where they hold.
#pragma once

#include "sampler.h"

#if AXES == 1 && !HAS_SLICES
#define COORDINATE(Scalar) Scalar
#define POSITION(Scalar, coordinate) (Scalar##4)(coordinate, 0, 0, 0)
#elif AXES == 1
#define COORDINATE(Scalar) Scalar##2
#define POSITION(Scalar, coordinate) (Scalar##4)(coordinate.x, 0, coordinate.y, 0)
#elif !HAS_SLICES
#define COORDINATE(Scalar) Scalar##2
#define POSITION(Scalar, coordinate) (Scalar##4)(coordinate, 0, 0)
#else
#define COORDINATE(Scalar) Scalar##4
#define POSITION(Scalar, coordinate) coordinate
#endif

BUILTIN PURE ulong __weft_bits(read_only IMAGE image);
BUILTIN PURE ulong __weft_bits(write_only IMAGE image);
BUILTIN PURE ulong __weft_bits(read_write IMAGE image);
BUILTIN PURE ulong __weft_bits(sampler_t sampler);

// Integers are never filtered. Whether they are signed is up to the format, and not to the function's name.
#define READERS(Scalar)                                                                                                \
  HELPER float4 readReals(ulong image, uint sampler, Scalar##4 position) {                                             \
    float4 channels = filter(image, locate(sizeOf(image), sampler, position));                                         \
    return as_float4(colourOf(formatOf(image), as_uint4(channels), as_uint(1.0f)));                                    \
  }                                                                                                                    \
  HELPER uint4 readIntegers(ulong image, uint sampler, Scalar##4 position) {                                           \
    Footprint footprint = locate(sizeOf(image), sampler & ~CLK_FILTER_LINEAR, position);                               \
    return colourOf(formatOf(image), fetch(image, footprint, footprint.first), 1);                                     \
  }
READERS(int)
READERS(float)

FOLDED void write(ulong image, int4 position, uint4 colour) {
  if (contains(image, position)) storeChannels(image, position, channelsOf(formatOf(image), colour));
}
HELPER void writeReals(ulong image, int4 position, float4 colour) {
  write(image, position, encode(formatOf(image), colour));
}
HELPER void writeIntegers(ulong image, int4 position, uint4 colour) {
  write(image, position, saturate(formatOf(image), colour));
}

/// define(suffix, Colour, kind, from, to, ...) for each type of colour. `from` converts to it from what the functions
/// for that kind of number work with, and `to` converts back.
#ifdef IS_DEPTH
#define FIRST(colour) (colour).x
#define EACH_COLOUR(define, ...) define(f, float, Reals, FIRST, (float4), __VA_ARGS__)
#else
#define TO_HALF(colour) __builtin_convertvector(colour, half4)
#define TO_FLOAT(colour) __builtin_convertvector(colour, float4)
#define EACH_COLOUR(define, ...)                                                                                       \
  define(f, float4, Reals, , , __VA_ARGS__) define(h, half4, Reals, TO_HALF, TO_FLOAT, __VA_ARGS__)                    \
      define(i, int4, Integers, as_int4, as_uint4, __VA_ARGS__) define(ui, uint4, Integers, , , __VA_ARGS__)
#endif

#define QUERY(Result, name, value)                                                                                     \
  QUERY_AT(read_only, Result, name, value)                                                                             \
  QUERY_AT(write_only, Result, name, value)                                                                            \
  QUERY_AT(read_write, Result, name, value)
#define QUERY_AT(access, Result, name, value)                                                                          \
  BUILTIN Result get_image_##name(access IMAGE argument) {                                                             \
    ulong image = __weft_bits(argument);                                                                               \
    return value;                                                                                                      \
  }
