#include "exponential.h"

/// (e^x + sign * e^-x) / 2 for x >= 0. The addition theorem needs no division, and for n = 0 nothing cancels.
FOLDED real halfSumOfExponentials(real x, real sign) {
  Reduction reduction = reduceByLn2(x);
  real r = reduction.remainder, square = r * r;
  real odd = r * square * sinhPolynomial(square) + r;
  real even = square * coshPolynomial(square);

  reduction.shifted -= 1;
  real rising = scaleOf(reduction);
  real falling = FROM_BITS(TO_BITS(0.5f) * 2 - TO_BITS(rising));
  real sum = sign * falling + rising, difference = rising - sign * falling;
  real result = delicateMultiplyAdd(difference, odd, sum * even) + sum;
  if (RARELY(x > EXP_ORDINARY_LIMIT)) result = scale(odd + even + 1, reduction, x, EXP_ORDINARY_LIMIT);
  return result;
}

BUILTIN real sinh(real x) { return COPY_SIGN(halfSumOfExponentials(ABS(x), -1), x); }
BUILTIN real cosh(real x) { return halfSumOfExponentials(ABS(x), 1); }

BUILTIN real tanh(real x) {
  real growth = ordinaryExpm1(atMost(2 * ABS(x), EXP_ORDINARY_LIMIT));
  return COPY_SIGN(growth / (growth + 2), x);
}

#if REAL_WIDTH == 32
/// For a GPU. Beyond the limit the result is 1.
BUILTIN float compact_tanh(float x) {
  float growth = ordinaryExpm1(atMost(2 * ABS(x), 20));
  return COPY_SIGN(ordinaryQuotient(growth, growth + 2), x);
}
SPREAD_1(float, compact_tanh, float)
#endif

/// ln(1 + excess), where 1 + excess = x + sqrt(x^2 +- 1). For a large x that may have overflowed, and is 2x.
FOLDED real logOfRootSum(real x, real excess) {
  bool large = x > INTEGERS_FROM;
  return log1p(large ? x : excess) + (large ? REAL(M_LN2) : 0);
}

BUILTIN real asinh(real x) {
  real magnitude = ABS(x), square = x * x;
  return COPY_SIGN(logOfRootSum(magnitude, magnitude + square / (1 + SQRT(x * x + 1))), x);
}

BUILTIN real acosh(real x) {
  real above = x - 1;
  real result = logOfRootSum(x, above + SQRT(above * above + (above + above)));
  return x < 1 ? NAN : result;
}

BUILTIN real atanh(real x) {
  real magnitude = ABS(x);
  return COPY_SIGN(0.5f * log1p(2 * magnitude / (1 - magnitude)), x);
}

SPREAD_1(real, sinh, real)
SPREAD_1(real, cosh, real)
SPREAD_1(real, tanh, real)
SPREAD_1(real, asinh, real)
SPREAD_1(real, acosh, real)
SPREAD_1(real, atanh, real)
