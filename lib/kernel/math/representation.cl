// Functions of a number's exponent and significand fields.
#include "real.h"

// No floating-point operation here decides anything by a denormal, which a GPU may flush.
FOLDED bool hasExponent(real x) { return (TO_BITS(x) & ~SIGN_MASK) - 1 < EXPONENT_MASK - 1; }

BUILTIN real frexp(real x, private int *exponent) {
  bool denormal = !(TO_BITS(x) & EXPONENT_MASK);
  real scaled = FROM_BITS(TO_BITS(x) | TO_BITS(1)) - COPY_SIGN(1, x);
  Bits bits = TO_BITS(denormal ? scaled : x);
  int field = (bits & EXPONENT_MASK) >> FRACTION_BITS;
  *exponent = hasExponent(x) ? field - (EXPONENT_BIAS - 1) - (denormal ? EXPONENT_BIAS - 1 : 0) : 0;
  return hasExponent(x) ? FROM_BITS((bits & ~EXPONENT_MASK) | TO_BITS(0.5f)) : x;
}

BUILTIN int ilogb(real x) {
  int exponent;
  frexp(x, &exponent);
  return hasExponent(x) ? exponent - 1 : x == 0 ? FP_ILOGB0 : IS_NAN(x) ? FP_ILOGBNAN : INT_MAX;
}

BUILTIN real logb(real x) { return hasExponent(x) ? ilogb(x) : x == 0 ? -INFINITY : ABS(x); }

FOLDED int normalExponent(int n) {
  return __builtin_elementwise_min(__builtin_elementwise_max(n, 1 - EXPONENT_BIAS), EXPONENT_BIAS);
}

// Three factors span every exponent that matters. The most extreme comes last, so an earlier product is rounded only
// when the result is zero anyway.
BUILTIN real ldexp(real x, int n) {
  int last = normalExponent(n), second = normalExponent(n - last), first = normalExponent(n - last - second);
  return x * powerOfTwo(first) * powerOfTwo(second) * powerOfTwo(last);
}

/// Numbers in their order, with both zeros at 0. Unlike a comparison of the numbers, this never flushes a denormal.
FOLDED SignedBits rankOf(real x) { return hasSignBit(x) ? SIGN_MASK - TO_BITS(x) : TO_BITS(x); }

BUILTIN real nextafter(real x, real y) {
  SignedBits from = rankOf(x), to = rankOf(y);
  Bits stepped = from == 0 ? (TO_BITS(y) & SIGN_MASK) | 1 : TO_BITS(x) + ((from < to) == (from > 0) ? 1 : -1);
  return IS_NAN(x) || IS_NAN(y) ? NAN : from == to ? y : FROM_BITS(stepped);
}

BUILTIN real nan(Bits code) { return FROM_BITS(EXPONENT_MASK | (FRACTION_MASK + 1) / 2 | (code & FRACTION_MASK)); }

SPREAD_POINTER_1(real, frexp, int)
SPREAD_1(int, ilogb, real)
SPREAD_1(real, logb, real)
SPREAD_2(real, ldexp, real, int)
BROADCAST_INT(real, ldexp)
SPREAD_2(real, nextafter, real, real)
SPREAD_1(real, nan, Bits)
