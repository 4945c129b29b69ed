#include "half.h"

THROUGH_FLOAT_1(ceil)
THROUGH_FLOAT_1(fabs)
THROUGH_FLOAT_1(floor)
THROUGH_FLOAT_1(logb)
THROUGH_FLOAT_1(rint)
THROUGH_FLOAT_1(round)
THROUGH_FLOAT_1(sqrt)
THROUGH_FLOAT_1(trunc)
THROUGH_FLOAT_2(copysign)
THROUGH_FLOAT_2(fdim)
THROUGH_FLOAT_2(fmax)
THROUGH_FLOAT_2(fmin)
THROUGH_FLOAT_2(fmod)
THROUGH_FLOAT_2(maxmag)
THROUGH_FLOAT_2(minmag)
THROUGH_FLOAT_2(remainder)
THROUGH_FLOAT_WITH_INT(ldexp)
THROUGH_FLOAT_WITH_INT_POINTER(frexp)
THROUGH_FLOAT_WITH_HALF_POINTER(fract, 0x1.ffcp-1f)
THROUGH_FLOAT_WITH_HALF_POINTER(modf, 1)

BUILTIN int ilogb(float);
BUILTIN int ilogb(half x) { return ilogb((float)x); }

BUILTIN float remquo(float, float, private int *);
BUILTIN half remquo(half x, half y, private int *quotient) { return remquo((float)x, (float)y, quotient); }

BUILTIN half mad(half a, half b, half c) { return (float)a * (float)b + (float)c; }

// The product is exact in float. An inexact sum is moved to its odd neighbour, which cannot be a tie between halves.
BUILTIN half fma(half a, half b, half c) {
  float product = (float)a * (float)b, addend = c, sum = product + addend;
  float addendShare = sum - product;
  float error = (product - (sum - addendShare)) + (addend - addendShare);
  if (error < 0 || error > 0) sum = as_float((as_uint(sum) - ((error < 0) != (sum < 0))) | 1);
  return sum;
}

BUILTIN half nan(ushort code) { return as_half((ushort)(0x7e00 | (code & 0x3ff))); }

BUILTIN half nextafter(half x, half y) {
  ushort stepped = x == 0 ? (as_ushort(y) & 0x8000) | 1 : as_ushort(x) + ((x < y) == (x > 0) ? 1 : -1);
  return x != x || y != y ? x + y : x == y ? y : as_half(stepped);
}

BROADCAST_LAST(half, fmax)
BROADCAST_LAST(half, fmin)
BROADCAST_INT(half, ldexp)
SPREAD_1(int, ilogb, half)
SPREAD_POINTER_2(half, remquo, int)
SPREAD_3(half, mad, half, half, half)
SPREAD_3(half, fma, half, half, half)
SPREAD_1(half, nan, ushort)
SPREAD_2(half, nextafter, half, half)
