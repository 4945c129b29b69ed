// What the conversions from FROM to TO share.
#pragma once

#include "types.h"

typedef enum { NEAREST_EVEN, TOWARD_ZERO, UPWARD, DOWNWARD } Rounding;

#define CONVERSION_NAME(size, suffix) JOIN(JOIN(convert_, TO), JOIN(size, suffix))
#define VECTOR_CONVERSION(size, suffix)                                                                                \
  BUILTIN JOIN(TO, size) CONVERSION_NAME(size, suffix)(JOIN(FROM, size) a) {                                           \
    return (JOIN(TO, size))(ELEMENTS(size, CALL_1, CONVERSION_NAME(, suffix)));                                        \
  }
#define CONVERSION(suffix, function, rounding)                                                                         \
  BUILTIN TO CONVERSION_NAME(, suffix)(FROM x) { return function(x, rounding); }                                       \
  EACH_VECTOR_SIZE(VECTOR_CONVERSION, suffix)

/// Defines the conversions of every size and rounding mode from `TO function(FROM, Rounding)`.
#define CONVERSIONS(saturation, function, defaultRounding)                                                             \
  CONVERSION(saturation, function, defaultRounding)                                                                    \
  CONVERSION(saturation##_rte, function, NEAREST_EVEN)                                                                 \
  CONVERSION(saturation##_rtz, function, TOWARD_ZERO)                                                                  \
  CONVERSION(saturation##_rtp, function, UPWARD)                                                                       \
  CONVERSION(saturation##_rtn, function, DOWNWARD)

/// The power of two just past an integer type's range. Unlike the type's greatest value, it is exact as a float.
#define PAST_GREATEST(Integer) (2.0f * (1UL << (DIGITS(Integer) - 1)))
