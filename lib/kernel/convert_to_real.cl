// Conversions from FROM to the floating-point type TO. The directed roundings take the nearest value and step to its
// neighbour if it lies on the wrong side, so they need no change to the floating-point control register.
#include "convert.h"

/// `above` and `below` say where `nearest` lies from the exact value.
FOLDED TO redirect(TO nearest, bool above, bool below, Rounding rounding) {
  SIGNED(TO) bits = REINTERPRET(SIGNED(TO), nearest);
  SIGNED(TO) up = bits < 0 ? -1 : 1;
  if (rounding == TOWARD_ZERO) bits -= bits < 0 ? below : above;
  if (rounding == UPWARD) bits += below ? up : 0;
  if (rounding == DOWNWARD) bits -= above ? up : 0;
  return REINTERPRET(TO, bits);
}

#if DIGITS(FROM) <= DIGITS(TO)

FOLDED TO convert(FROM x, Rounding) { return x; }

#elif BITS(TO) == 16

/// A float that every mode rounds to the same half as `x`, since hardware converts to half only from float.
FOLDED float standIn(FROM x) {
#if IS_REAL(FROM) && BITS(FROM) == 64
  // Rounding to odd keeps, in the last bit, the fact that digits were dropped.
  // A GPU may flush a denormal, so the least normal float stands in for all that is smaller.
  float truncated = convert_float_rtz(x);
  return as_float(as_uint(truncated) | (x != 0 && fabs(x) < FLT_MIN ? as_uint(FLT_MIN) : truncated != x));
#else
  // An integer that is inexact as a float is far past the greatest half.
  return x;
#endif
}

FOLDED half convert(FROM x, Rounding rounding) {
  float exact = standIn(x);
  half nearest = exact;
  return redirect(nearest, nearest > exact, nearest < exact, rounding);
}

#elif IS_REAL(FROM)

FOLDED TO convert(FROM x, Rounding rounding) {
  TO nearest = x;
  // If the GPU has flushed a denormal, the zero stays.
  if (rounding != NEAREST_EVEN && __builtin_fabs(x) >= 0x1p-149 && nearest == 0) return nearest;
  return redirect(nearest, nearest > x, nearest < x, rounding);
}

#else

FOLDED TO convert(FROM x, Rounding rounding) {
  TO nearest = x;
  bool isPastRange = nearest == PAST_GREATEST(FROM);
  FROM back = isPastRange ? GREATEST(FROM) : (FROM)nearest;
  return redirect(nearest, isPastRange | (back > x), back < x, rounding);
}

#endif

CONVERSIONS(, convert, NEAREST_EVEN)
