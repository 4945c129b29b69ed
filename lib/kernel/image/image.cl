// The built-in functions of the type IMAGE.
#include "access.h"

#define SAMPLE(suffix, Colour, kind, from, to, Scalar)                                                                 \
  BUILTIN Colour read_image##suffix(read_only IMAGE image, sampler_t sampler, COORDINATE(Scalar) coordinate) {         \
    return from(read##kind(__weft_bits(image), __weft_bits(sampler), POSITION(Scalar, coordinate)));                   \
  }
#ifndef IS_BUFFER
EACH_COLOUR(SAMPLE, int)
EACH_COLOUR(SAMPLE, float)
#endif

#define READ(suffix, Colour, kind, from, to, access)                                                                   \
  BUILTIN Colour read_image##suffix(access IMAGE image, COORDINATE(int) coordinate) {                                  \
    return from(read##kind(__weft_bits(image), PLAIN_SAMPLER, POSITION(int, coordinate)));                             \
  }
EACH_COLOUR(READ, read_only)
EACH_COLOUR(READ, read_write)

#define WRITE(suffix, Colour, kind, from, to, access)                                                                  \
  BUILTIN void write_image##suffix(access IMAGE image, COORDINATE(int) coordinate, Colour colour) {                    \
    write##kind(__weft_bits(image), POSITION(int, coordinate), to(colour));                                            \
  }
EACH_COLOUR(WRITE, write_only)
EACH_COLOUR(WRITE, read_write)

QUERY(int, channel_order, formatOf(image).order)
QUERY(int, channel_data_type, formatOf(image).type)
QUERY(int, width, sizeOf(image).x)
#if AXES >= 2
QUERY(int, height, sizeOf(image).y)
#endif
#if AXES == 2
QUERY(int2, dim, sizeOf(image).xy)
#elif AXES == 3
QUERY(int, depth, sizeOf(image).z)
QUERY(int4, dim, (int4)(sizeOf(image).xyz, 0))
#endif
#ifdef IS_ARRAY
QUERY(size_t, array_size, sizeOf(image).z)
#endif
