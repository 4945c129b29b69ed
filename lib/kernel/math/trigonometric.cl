#include "angle.h"

#define DEFINE_TRIGONOMETRIC(name, ofAngle)                                                                            \
  OUT_OF_LINE real ofAngle##OfHuge(real x) { return ofAngle(reduceHugeAngle(x)); }                                     \
  BUILTIN real name(real x) {                                                                                          \
    real result = ofAngle(reduceOrdinaryAngle(x));                                                                     \
    if (RARELY(ABS(x) > ORDINARY_ANGLE_LIMIT)) result = ofAngle##OfHuge(x);                                            \
    return result;                                                                                                     \
  }                                                                                                                    \
  SPREAD_1(real, name, real)

DEFINE_TRIGONOMETRIC(sin, sine)
DEFINE_TRIGONOMETRIC(cos, cosine)
DEFINE_TRIGONOMETRIC(tan, tangent)

BUILTIN real sincos(real x, private real *cosineOfX) {
  *cosineOfX = cos(x);
  return sin(x);
}

BUILTIN real sinpi(real x) {
  real result = sine(reduceHalfTurns(x));
  return result == 0 ? COPY_SIGN(0, x) : result;
}

// Adding zero turns -0 into +0.
BUILTIN real cospi(real x) { return cosine(reduceHalfTurns(x)) + 0; }

// The signs of the zeros above give the specified zeros and infinities.
BUILTIN real tanpi(real x) { return sinpi(x) / cospi(x); }

SPREAD_POINTER_1(real, sincos, real)
SPREAD_1(real, sinpi, real)
SPREAD_1(real, cospi, real)
SPREAD_1(real, tanpi, real)
