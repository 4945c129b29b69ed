// Conversions from FROM to the integer type TO.
#include "convert.h"

#if IS_REAL(FROM)

#define Real WORKING(FROM)

FOLDED TO convert(Real x, Rounding rounding) {
  if (rounding == NEAREST_EVEN) x = __builtin_elementwise_roundeven(x);
  if (rounding == UPWARD) x = __builtin_elementwise_ceil(x);
  if (rounding == DOWNWARD) x = __builtin_elementwise_floor(x);
#if BITS(TO) < 32
  // As the hardware does it, and so that a value a little out of range wraps and is not undefined.
  return (int)x;
#else
  return x;
#endif
}

// The comparisons are those of the hardware's minimum and maximum, which give the bound for a NaN.
FOLDED TO saturate(Real x, Rounding rounding) {
  Real bounded = x > (Real)LEAST(TO) ? x : (Real)LEAST(TO);
#if DIGITS(TO) <= DIGITS(Real)
  TO result = convert(bounded < (Real)GREATEST(TO) ? bounded : (Real)GREATEST(TO), rounding);
#else
  // Numbers near this bound are whole, so rounding takes none across it.
  TO result = x >= PAST_GREATEST(TO) ? GREATEST(TO) : convert(bounded, rounding);
#endif
  return IS_SIGNED(TO) && x != x ? 0 : result;
}

#else

FOLDED TO convert(FROM x, Rounding) { return x; }

FOLDED TO saturate(FROM x, Rounding) {
#if IS_SIGNED(FROM) && (!IS_SIGNED(TO) || DIGITS(TO) < DIGITS(FROM))
  x = __builtin_elementwise_max(x, (FROM)LEAST(TO));
#endif
#if DIGITS(TO) < DIGITS(FROM)
  x = __builtin_elementwise_min(x, (FROM)GREATEST(TO));
#endif
  return x;
}

#endif

CONVERSIONS(, convert, TOWARD_ZERO)
CONVERSIONS(_sat, saturate, TOWARD_ZERO)
