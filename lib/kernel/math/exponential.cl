#include "exponential.h"

BUILTIN real exp(real x) {
  x = clampArgument(x, EXP_ORDINARY_LIMIT);
  Reduction reduction = reduceByLn2(x);
  return scaleClamped(expPolynomial(reduction.remainder), reduction, x, EXP_ORDINARY_LIMIT);
}

BUILTIN real exp2(real x) {
  const real limit = EXPONENT_BIAS - 1;
  x = clampArgument(x, limit);
  real shifted = x + EXPONENT_SHIFTER;
  Reduction reduction = {shifted, x - (shifted - EXPONENT_SHIFTER)};
  return scaleClamped(exp2Polynomial(reduction.remainder), reduction, x, limit);
}

BUILTIN real exp10(real x) {
  const real limit = PER_PRECISION(37, 307);
  x = clampArgument(x, limit);
  real shifted = x * REAL(M_LN10 / M_LN2) + EXPONENT_SHIFTER;
  real n = shifted - EXPONENT_SHIFTER;
  Reduction reduction = {shifted, x - n * LOG10_2_HIGH - n * LOG10_2_LOW};
  return scaleClamped(exp10Polynomial(reduction.remainder), reduction, x, limit);
}

BUILTIN real expm1(real x) {
  real result = COPY_SIGN(ordinaryExpm1(atLeast(x, -EXP_ORDINARY_LIMIT)), x);
  if (RARELY(x > EXP_ORDINARY_LIMIT)) result = exp(x);
  return result;
}

SPREAD_1(real, exp, real)
SPREAD_1(real, exp2, real)
SPREAD_1(real, exp10, real)
SPREAD_1(real, expm1, real)
