#include "real.h"

/// remquo reports this many of the quotient's lowest bits.
#define QUOTIENT_BITS 7

/// A division of magnitudes, truncated or rounded to the nearest. Only the lowest bits of the quotient count.
typedef struct {
  real remainder;
  uint quotient;
} Division;

/// The significand as an integer with its leading bit at FRACTION_BITS.
FOLDED ulong integerSignificand(real x, private int *exponent) { return frexp(x, exponent) * (2 * INTEGERS_FROM); }

/// Brings down as many bits at a time as a ulong has room for.
FOLDED Division divideLong(real dividend, real divisor, bool toNearest) {
  if (!(dividend < INFINITY && divisor > 0)) return (Division){NAN, 0};
  if (dividend < divisor)
    return toNearest && 2 * dividend > divisor ? (Division){dividend - divisor, 1} : (Division){dividend, 0};

  int dividendExponent, divisorExponent;
  ulong remainder = integerSignificand(dividend, &dividendExponent);
  ulong modulus = integerSignificand(divisor, &divisorExponent), quotient = 0;
  int pending = dividendExponent - divisorExponent;
  do {
    int step = __builtin_elementwise_min(pending, 63 - FRACTION_BITS);
    remainder <<= step;
    quotient = (quotient << step) + remainder / modulus;
    remainder %= modulus;
    pending -= step;
  } while (pending > 0);
  bool roundUp = toNearest && 2 * remainder + (quotient & 1) > modulus;
  long signedRemainder = remainder - (roundUp ? modulus : 0);
  return (Division){ldexp((real)signedRemainder, divisorExponent - FRACTION_BITS - 1), quotient + roundUp};
}

OUT_OF_LINE real longRemainder(real x, real y, bool toNearest) { return divideLong(x, y, toNearest).remainder; }
OUT_OF_LINE uint longQuotient(real x, real y, bool toNearest) { return divideLong(x, y, toNearest).quotient; }

FOLDED Division divide(real dividend, real divisor, bool toNearest) {
  // Rounding can make a small quotient too large by one at most, and either way the remainder is exact.
  real quotient = TRUNCATE(dividend / divisor);
  real remainder = cancellingMultiplyAdd(-quotient, divisor, dividend);
  bool overshot = remainder < 0;
  Division division = {overshot ? remainder + divisor : remainder, (uint)TO_BITS(quotient + SHIFTER) - overshot};
  real shortfall = divisor - division.remainder;
  if (toNearest && (shortfall < division.remainder || (shortfall == division.remainder && division.quotient & 1)))
    division = (Division){-shortfall, division.quotient + 1};

  // With a tiny divisor the steps above have denormals, which a GPU may flush.
  if (RARELY(!((quotient < INTEGERS_FROM / 4) & (dividend + divisor < LARGEST / 2) &
               (divisor > SMALLEST_NORMAL * INTEGERS_FROM))))
    division = (Division){longRemainder(dividend, divisor, toNearest), longQuotient(dividend, divisor, toNearest)};
  return division;
}

BUILTIN real fmod(real x, real y) { return COPY_SIGN(divide(ABS(x), ABS(y), false).remainder, x); }

BUILTIN real remquo(real x, real y, private int *quotient) {
  Division division = divide(ABS(x), ABS(y), true);
  int magnitude = division.quotient % (1 << QUOTIENT_BITS);
  *quotient = hasSignBit(x) == hasSignBit(y) ? magnitude : -magnitude;
  return hasSignBit(x) ? -division.remainder : division.remainder;
}

BUILTIN real remainder(real x, real y) {
  int quotient;
  return remquo(x, y, &quotient);
}

SPREAD_2(real, fmod, real, real)
SPREAD_2(real, remainder, real, real)
SPREAD_POINTER_2(real, remquo, int)
