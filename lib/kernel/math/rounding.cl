#include "real.h"

#define JUST_BELOW(x) FROM_BITS(TO_BITS(x) - 1)

BUILTIN real ceil(real x) { return __builtin_elementwise_ceil(x); }
BUILTIN real floor(real x) { return __builtin_elementwise_floor(x); }
BUILTIN real trunc(real x) { return TRUNCATE(x); }
BUILTIN real rint(real x) { return ROUND_EVEN(x); }

// A whole half would round the number just below 1/2 up to 1.
BUILTIN real round(real x) { return TRUNCATE(x + COPY_SIGN(JUST_BELOW(0.5f), x)); }

BUILTIN real fract(real x, private real *whole) {
  *whole = floor(x);
  real fraction = atMost(x - *whole, JUST_BELOW(1));
  return x == 0 || ABS(x) == INFINITY ? COPY_SIGN(0, x) : fraction;
}

BUILTIN real modf(real x, private real *whole) {
  *whole = TRUNCATE(x);
  return COPY_SIGN(ABS(x) == INFINITY ? 0 : x - *whole, x);
}

SPREAD_1(real, ceil, real)
SPREAD_1(real, floor, real)
SPREAD_1(real, trunc, real)
SPREAD_1(real, rint, real)
SPREAD_1(real, round, real)
SPREAD_POINTER_1(real, fract, real)
SPREAD_POINTER_1(real, modf, real)
