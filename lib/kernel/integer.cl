// Integer functions of TYPE.
#include "types.h"

#define UNARY(Result, name, result)                                                                                    \
  BUILTIN Result name(TYPE x) { return result; }                                                                       \
  SPREAD_1(Result, name, TYPE)
#define BINARY(Result, name, result)                                                                                   \
  BUILTIN Result name(TYPE x, TYPE y) { return result; }                                                               \
  SPREAD_2(Result, name, TYPE, TYPE)
#define TERNARY(name, result)                                                                                          \
  BUILTIN TYPE name(TYPE x, TYPE y, TYPE z) { return result; }                                                         \
  SPREAD_3(TYPE, name, TYPE, TYPE, TYPE)

// Sums and products that may wrap are unsigned, where that is defined.
#define Unsigned UNSIGNED(TYPE)

#if BITS(TYPE) < 64

#define Wide WORKING(TYPE)

FOLDED TYPE highProduct(TYPE x, TYPE y) { return (Wide)x * (Wide)y >> BITS(TYPE); }

FOLDED TYPE saturatedMad(TYPE x, TYPE y, TYPE z) {
  Wide exact = (Wide)x * (Wide)y + (Wide)z;
  return __builtin_elementwise_min(__builtin_elementwise_max(exact, (Wide)LEAST(TYPE)), (Wide)GREATEST(TYPE));
}

BUILTIN Wide upsample(TYPE high, Unsigned low) { return (Wide)high << BITS(TYPE) | low; }
SPREAD_2(Wide, upsample, TYPE, Unsigned)

#else

// From 32-bit halves, because no SIMD unit has a 128-bit product.
FOLDED TYPE highProduct(TYPE x, TYPE y) {
  ulong xLow = (uint)x, xHigh = (ulong)x >> 32, yLow = (uint)y, yHigh = (ulong)y >> 32;
  ulong first = xHigh * yLow + (xLow * yLow >> 32);
  ulong second = xLow * yHigh + (uint)first;
  ulong high = xHigh * yHigh + (first >> 32) + (second >> 32);
#if IS_SIGNED(TYPE)
  high -= (ulong)(x >> 63 & y) + (ulong)(y >> 63 & x);
#endif
  return high;
}

FOLDED TYPE saturatedMad(TYPE x, TYPE y, TYPE z) {
  ulong low = (ulong)x * (ulong)y + (ulong)z;
  TYPE high = highProduct(x, y) + (low < (ulong)z);
#if IS_SIGNED(TYPE)
  high += z >> 63;
  return high == (long)low >> 63 ? (long)low : high >> 63 ^ LONG_MAX;
#else
  return high == 0 ? low : ULONG_MAX;
#endif
}

#endif

#if IS_SIGNED(TYPE)
UNARY(Unsigned, abs, __builtin_elementwise_abs(x))
#else
UNARY(Unsigned, abs, x)
#endif
UNARY(TYPE, clz, __builtin_clzg((Unsigned)x, BITS(TYPE)))
UNARY(TYPE, ctz, __builtin_ctzg((Unsigned)x, BITS(TYPE)))
UNARY(TYPE, popcount, __builtin_elementwise_popcount(x))

BINARY(TYPE, min, __builtin_elementwise_min(x, y))
BINARY(TYPE, max, __builtin_elementwise_max(x, y))
BINARY(Unsigned, abs_diff, (Unsigned)__builtin_elementwise_max(x, y) - (Unsigned)__builtin_elementwise_min(x, y))
BINARY(TYPE, add_sat, __builtin_elementwise_add_sat(x, y))
BINARY(TYPE, sub_sat, __builtin_elementwise_sub_sat(x, y))
BINARY(TYPE, hadd, (x & y) + ((x ^ y) >> 1))
BINARY(TYPE, rhadd, (x | y) - ((x ^ y) >> 1))
BINARY(TYPE, mul_hi, highProduct(x, y))
BINARY(TYPE, rotate, __builtin_elementwise_fshl(x, x, y))

TERNARY(clamp, __builtin_elementwise_min(__builtin_elementwise_max(x, y), z))
TERNARY(mad_hi, (Unsigned)highProduct(x, y) + (Unsigned)z)
TERNARY(mad_sat, saturatedMad(x, y, z))

BROADCAST_LAST(TYPE, min)
BROADCAST_LAST(TYPE, max)
BROADCAST_LAST_TWO(TYPE, clamp)

#if BITS(TYPE) == 32
// The result for operands beyond 24 bits is ours to choose, and the full product is the cheapest.
BINARY(TYPE, mul24, ((uint)x) * (uint)y)
TERNARY(mad24, ((uint)x) * (uint)y + (uint)z)
#endif
