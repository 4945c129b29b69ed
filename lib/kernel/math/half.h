// Functions of half are computed in float. It has more than twice the precision, so rounding a second time does not
// change a correctly rounded sum, quotient or root.
#pragma once

#include "overloads.h"

#define THROUGH_FLOAT_1(name)                                                                                          \
  BUILTIN float name(float);                                                                                           \
  BUILTIN half name(half x) { return name((float)x); }                                                                 \
  SPREAD_1(half, name, half)

#define THROUGH_FLOAT_2(name)                                                                                          \
  BUILTIN float name(float, float);                                                                                    \
  BUILTIN half name(half x, half y) { return name((float)x, (float)y); }                                               \
  SPREAD_2(half, name, half, half)

#define THROUGH_FLOAT_WITH_INT(name)                                                                                   \
  BUILTIN float name(float, int);                                                                                      \
  BUILTIN half name(half x, int n) { return name((float)x, n); }                                                       \
  SPREAD_2(half, name, half, int)

#define THROUGH_FLOAT_WITH_INT_POINTER(name)                                                                           \
  BUILTIN float name(float, private int *);                                                                            \
  BUILTIN half name(half x, private int *second) { return name((float)x, second); }                                    \
  SPREAD_POINTER_1(half, name, int)

/// `limit` is the largest value that the result may be rounded up to.
#define THROUGH_FLOAT_WITH_HALF_POINTER(name, limit)                                                                   \
  BUILTIN float name(float, private float *);                                                                          \
  BUILTIN half name(half x, private half *second) {                                                                    \
    float wide, result = name((float)x, &wide);                                                                        \
    *second = wide;                                                                                                    \
    return result > limit ? limit : result;                                                                            \
  }                                                                                                                    \
  SPREAD_POINTER_1(half, name, half)
