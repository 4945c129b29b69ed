// The formulas and their intervals are those of approximations.py. At the end of its interval, erf has rounded to 1
// and erfc to 0.
#include "exponential.h"

BUILTIN real erf(real x) {
  real magnitude = atMost(ABS(x), PER_PRECISION(4, 6));
  return COPY_SIGN(ordinaryExpm1(-magnitude * erfPolynomial(magnitude)), x);
}

BUILTIN real erfc(real x) {
  real magnitude = atMost(ABS(x), PER_PRECISION(10.2, 27.3));
  real offset = PER_PRECISION(2, 4), reciprocal = 1 / (magnitude + offset);
  real factor = erfcPolynomial(magnitude * reciprocal - PER_PRECISION(0, 0.5)) * reciprocal;

  // The exponential magnifies the rounding of the square, so that is put back. The power of two is built 2^64 too
  // large, because the smallest are not normal.
  real square = magnitude * magnitude;
  Reduction reduction = reduceByLn2((Extended){-square, productExcess(magnitude, magnitude, square)});
  reduction.shifted += 64;
  real tail = expPolynomial(reduction.remainder) * (factor * scaleOf(reduction));
  real unscale = offset * 0x1p-64f;
#if REAL_WIDTH == 64
  // This polynomial is centred elsewhere, so it is not exact at zero.
  if (x == 0) tail = 1 / unscale;
#endif
  return x < 0 ? 2 - tail * unscale : tail * unscale;
}

SPREAD_1(real, erf, real)
SPREAD_1(real, erfc, real)
