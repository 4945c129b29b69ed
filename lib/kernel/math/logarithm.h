// Logarithms are computed from the exponent and a series in the significand.
#pragma once

#include "real.h"

/// The number (1 + fraction) * 2^exponent.
typedef struct {
  real fraction, exponent;
} Decomposition;

/// A small unsigned integer less `offset`. Unlike a conversion from 64 bits, this widens on every target.
FOLDED real toRealLess(Bits integer, real offset) {
  return FROM_BITS(integer | TO_BITS(INTEGERS_FROM)) - (INTEGERS_FROM + offset);
}

/// Decomposes x / 2^scaling, for a positive normal x, with 1 + fraction in [sqrt(1/2), sqrt(2)).
FOLDED Decomposition decompose(real x, real scaling) {
  Bits bits = TO_BITS(x) + (TO_BITS(1) - TO_BITS(M_SQRT1_2));
  return (Decomposition){FROM_BITS((bits & FRACTION_MASK) + TO_BITS(M_SQRT1_2)) - 1,
                         toRealLess(bits >> FRACTION_BITS, EXPONENT_BIAS + scaling)};
}

/// For a positive finite x.
FOLDED Decomposition decomposeAny(real x) {
  bool denormal = x < SMALLEST_NORMAL;
  return decompose(denormal ? x * INTEGERS_FROM : x, denormal ? FRACTION_BITS : 0);
}

/// The logarithm with some seven bits to spare: an exponential of its multiple loses as many. `s` is f / (2 + f) for
/// the fraction f.
FOLDED Extended extendedLog(Decomposition parts, real s) {
  // ln(1 + f) = 2 atanh(s). What the rounded s misses adds residual / (1 + s) to that.
  real f = parts.fraction, square = s * s;
  real residual = cancellingMultiplyAdd(-s, f, f - 2 * s);
  real correction = residual - residual * s;

  // 2 atanh(s) = s (2 + tail). A double is multiplied by up to 709 later, so even the rounding of the square counts.
  real twoThirds = REAL(2.0 / 3);
  real higherTerms = square * square * preciseAtanhPolynomial(square);
#if REAL_WIDTH == 64
  correction += correction * square;
  higherTerms -= productExcess(s, s, square) * twoThirds;
#endif
  real tail = square * twoThirds + higherTerms;

  Extended lead = add((Extended){parts.exponent * LN2_HIGH, parts.exponent * LN2_LOW + correction}, s + s);
  real high = s * tail + lead.high;
  return (Extended){high, cancellingMultiplyAdd(s, tail, lead.high - high) + lead.low};
}

FOLDED Extended extendedLog(Decomposition parts) { return extendedLog(parts, parts.fraction / (2 + parts.fraction)); }

/// For a positive finite x.
FOLDED Extended extendedLog(real x) { return extendedLog(decomposeAny(x)); }
