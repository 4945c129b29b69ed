// Each function is written for any unit of angle, which `halfTurn` gives: pi for radians, 1 for the ...pi forms.
#include "real.h"

FOLDED real fromRadians(real angle, real halfTurn) { return halfTurn == 1 ? angle * REAL(M_1_PI) : angle; }

FOLDED bool isSteep(real x) { return ABS(x) > 0.5f; }

/// asin(|x|), or for a steep x, where that series converges badly, acos(|x|) / 2 = asin(sqrt((1 - |x|) / 2)).
FOLDED real reducedArcSine(real x, real halfTurn) {
  real square = isSteep(x) ? 0.5f - 0.5f * ABS(x) : x * x;
  real root = SQRT(square), sine = isSteep(x) ? root : ABS(x);
  return fromRadians(sine * square * asinPolynomial(square) + sine, halfTurn);
}

FOLDED real arcSine(real x, real halfTurn) {
  real angle = reducedArcSine(x, halfTurn);
  return COPY_SIGN(isSteep(x) ? halfTurn / 2 - 2 * angle : angle, x);
}

FOLDED real arcCosine(real x, real halfTurn) {
  real angle = COPY_SIGN(reducedArcSine(x, halfTurn), x);
  return isSteep(x) ? 2 * angle + (x < 0 ? halfTurn : 0) : halfTurn / 2 - angle;
}

/// The angle of the point (x, y), both of which are magnitudes.
FOLDED real firstQuadrantAngle(real y, real x, real halfTurn) {
  bool steep = y > x;
  real slope = (steep ? x : y) / (steep ? y : x), square = slope * slope;
  real angle = fromRadians(slope * square * atanPolynomial(square) + slope, halfTurn);
  // Two zeros and two infinities have no slope, and 4 * atan(1) is how many programs spell pi.
  if (y == x) angle = x == 0 ? 0 : halfTurn / 4;
  // What rounding took from a right angle in radians.
  real rest = halfTurn == 1 ? 0 : PER_PRECISION(-0x1.777a5cp-25, 0x1.1a62633145c07p-54);
  return steep ? halfTurn / 2 - (angle - rest) : angle;
}

FOLDED real arcTangent(real x, real halfTurn) { return COPY_SIGN(firstQuadrantAngle(ABS(x), 1, halfTurn), x); }

FOLDED real angleOfPoint(real y, real x, real halfTurn) {
  real angle = firstQuadrantAngle(ABS(y), ABS(x), halfTurn);
  return COPY_SIGN(hasSignBit(x) ? halfTurn - angle : angle, y);
}

BUILTIN real asin(real x) { return arcSine(x, REAL(M_PI)); }
BUILTIN real asinpi(real x) { return arcSine(x, 1); }
BUILTIN real acos(real x) { return arcCosine(x, REAL(M_PI)); }
BUILTIN real acospi(real x) { return arcCosine(x, 1); }
BUILTIN real atan(real x) { return arcTangent(x, REAL(M_PI)); }
BUILTIN real atanpi(real x) { return arcTangent(x, 1); }
BUILTIN real atan2(real y, real x) { return angleOfPoint(y, x, REAL(M_PI)); }
BUILTIN real atan2pi(real y, real x) { return angleOfPoint(y, x, 1); }

SPREAD_1(real, asin, real)
SPREAD_1(real, asinpi, real)
SPREAD_1(real, acos, real)
SPREAD_1(real, acospi, real)
SPREAD_1(real, atan, real)
SPREAD_1(real, atanpi, real)
SPREAD_2(real, atan2, real, real)
SPREAD_2(real, atan2pi, real, real)
