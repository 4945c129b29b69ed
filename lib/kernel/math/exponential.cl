#include "exponential.h"

BUILTIN real exp(real x) {
  Reduction reduction = reduceByLn2(x);
  return scale(expPolynomial(reduction.remainder), reduction, x, EXP_ORDINARY_LIMIT);
}

BUILTIN real exp2(real x) {
  real shifted = x + EXPONENT_SHIFTER;
  Reduction reduction = {shifted, x - (shifted - EXPONENT_SHIFTER)};
  return scale(exp2Polynomial(reduction.remainder), reduction, x, EXPONENT_BIAS - 1);
}

BUILTIN real exp10(real x) {
  real shifted = x * REAL(M_LN10 / M_LN2) + EXPONENT_SHIFTER;
  real n = shifted - EXPONENT_SHIFTER;
  Reduction reduction = {shifted, x - n * LOG10_2_HIGH - n * LOG10_2_LOW};
  return scale(exp10Polynomial(reduction.remainder), reduction, x, PER_PRECISION(37, 307));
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
