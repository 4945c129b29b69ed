// Exponentials are computed as 2^n times a polynomial of a small remainder.
#pragma once

#include "real.h"

/// Up to this magnitude of x, the 2^n of e^x and its neighbours are normal numbers.
#define EXP_ORDINARY_LIMIT PER_PRECISION(86, 706)

/// Adding this rounds to the integer n, and leaves the exponent field of 2^n in the low bits.
#define EXPONENT_SHIFTER (SHIFTER + EXPONENT_BIAS)

typedef struct {
  real shifted; ///< n + EXPONENT_SHIFTER
  real remainder;
} Reduction;

/// x = n ln(2) + remainder, with |remainder| <= ln(2) / 2.
FOLDED Reduction reduceByLn2(real x) {
  real shifted = x * REAL(M_LOG2E) + EXPONENT_SHIFTER;
  real n = shifted - EXPONENT_SHIFTER;
  return (Reduction){shifted, x - n * LN2_HIGH - n * LN2_LOW};
}

FOLDED Reduction reduceByLn2(Extended x) {
  Reduction reduction = reduceByLn2(x.high);
  reduction.remainder += x.low;
  return reduction;
}

/// 2^n, which must be normal.
FOLDED real scaleOf(Reduction reduction) { return FROM_BITS(TO_BITS(reduction.shifted) << FRACTION_BITS); }

/// value * 2^n for an n of up to twice the range of exponents, applied in two halves.
FOLDED real scaleWidely(real value, Reduction reduction) {
  Bits fields = TO_BITS(reduction.shifted) + EXPONENT_BIAS;
  Bits first = (fields << (FRACTION_BITS - 1)) & EXPONENT_MASK;
  return value * FROM_BITS(first) * FROM_BITS((fields << FRACTION_BITS) - first);
}

/// value * 2^n for any x that was reduced, where 2^n is normal while |x| <= limit.
FOLDED real scale(real value, Reduction reduction, real x, real limit) {
  real result = value * scaleOf(reduction);
  if (RARELY(ABS(x) > limit)) {
    real saturated = x > 0 ? INFINITY : 0;
    real scaled = scaleWidely(value, reduction);
    result = ABS(x) > limit * 1.5f ? saturated : scaled;
  }
  return result;
}

// Where one instruction scales by any power of two, no argument needs a rare path.

/// For `scaleClamped`. The result is zero or infinite well before 1.5 times the limit.
FOLDED real clampArgument(real x, real limit) {
  return __weft_has_scale() ? atMost(atLeast(x, limit * -1.5f), limit * 1.5f) : x;
}

FOLDED real scaleClamped(real value, Reduction reduction, real x, real limit) {
  if (!__weft_has_scale()) return scale(value, reduction, x, limit);
  return SCALE(value, reduction.shifted - EXPONENT_SHIFTER);
}

/// e^x - 1 for a remainder. One plus this is an ULP closer to e^x than expPolynomial is.
FOLDED real expm1OfRemainder(real x) { return x * x * expm1Polynomial(x) + x; }

/// e^x - 1 for |x| <= EXP_ORDINARY_LIMIT.
FOLDED real ordinaryExpm1(real x) {
  Reduction reduction = reduceByLn2(x);
  real power = scaleOf(reduction);
  return delicateMultiplyAdd(power, expm1OfRemainder(reduction.remainder), power - 1);
}
