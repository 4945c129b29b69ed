#include "exponential.h"
#include "logarithm.h"

/// Uses the closer polynomial, so that powers such as 10^3 come out exact.
FOLDED real extendedExp(Extended x) {
  Reduction reduction = reduceByLn2(x);
  return scale(1 + expm1OfRemainder(reduction.remainder), reduction, x.high, EXP_ORDINARY_LIMIT);
}

/// x^y for a positive finite x. It is NaN for a NaN y, and for 1 to an infinite power.
FOLDED real positivePower(real x, real y) { return extendedExp(multiply(extendedLog(x), y)); }

FOLDED real positivePower(real x, Extended y) {
  Extended logarithm = extendedLog(x);
  Extended product = multiply(logarithm, y.high);
  product.low += logarithm.high * y.low;
  return extendedExp(product);
}

FOLDED bool isPositiveFinite(real x) { return x > 0 && x < INFINITY; }

/// Extends `power`, the positivePower of |x|, to zeros, infinities and NaN, and gives an odd power the sign of x.
FOLDED real completePower(real power, real x, real y, bool odd) {
  if (x == 0 || ABS(x) == INFINITY) power = (x == 0) == (y < 0) ? INFINITY : 0;
  if (IS_NAN(x) || IS_NAN(y)) power = NAN;
  return odd ? COPY_SIGN(power, x) : power;
}

/// Turns `power`, the positivePower of |x|, into pow(x, y).
FOLDED real specialPow(real power, real x, real y) {
  bool integer = TRUNCATE(y) == y;
  real result = completePower(power, x, y, integer && TRUNCATE(0.5f * y) * 2 != y);
  if (isPositiveFinite(-x) && !integer) result = NAN;
  return y == 0 || x == 1 || (x == -1 && ABS(y) == INFINITY) ? 1 : result;
}

OUT_OF_LINE real powerOfDenormal(real x, real y) { return positivePower(x, y); }

/// It is `positivePower` with one test for all that is not ordinary.
BUILTIN real pow(real x, real y) {
  Extended exponent = multiply(extendedLog(decompose(ABS(x), 0)), y);
  Reduction reduction = reduceByLn2(exponent);
  real unscaled = 1 + expm1OfRemainder(reduction.remainder), result = unscaled * scaleOf(reduction);
  if (RARELY(!isPositiveNormal(x) | !(ABS(exponent.high) <= EXP_ORDINARY_LIMIT))) {
    result = scale(unscaled, reduction, exponent.high, EXP_ORDINARY_LIMIT);
    if (RARELY((ABS(x) < SMALLEST_NORMAL) & (x != 0))) result = powerOfDenormal(ABS(x), y);
    result = specialPow(result, x, y);
  }
  // Kernels often square this way. When y is that constant, all of the above is dead code.
  return y == 2 ? x * x : result;
}

#if REAL_WIDTH == 32
/// For a GPU, where a few selects cost less than a second copy of the polynomials.
BUILTIN float compact_pow(float x, float y) {
  Decomposition parts = decomposeAny(ABS(x));
  float result = extendedExp(multiply(extendedLog(parts, ordinaryQuotient(parts.fraction, 2 + parts.fraction)), y));
  if (RARELY(!isPositiveFinite(x) | !(ABS(y) < INFINITY))) result = specialPow(result, x, y);
  return y == 2 ? x * x : result;
}
SPREAD_2(float, compact_pow, float, float)
#endif

BUILTIN real powr(real x, real y) {
  real result = positivePower(x, y);
  if (RARELY(!isPositiveFinite(x))) result = x < 0 || y == 0 ? NAN : completePower(result, x, y, false);
  return result;
}

/// A float cannot hold every int.
FOLDED Extended toExtended(int n) {
  real upper = n & ~0xff, lower = n & 0xff, high = n;
  return (Extended){high, upper - high + lower};
}

BUILTIN real pown(real x, int n) {
  if (n >= 0 && n < 8) {
    real square = x * x;
    return (n & 1 ? x : 1) * (n & 2 ? square : 1) * (n & 4 ? square * square : 1);
  }
  return completePower(positivePower(ABS(x), toExtended(n)), x, n, n & 1);
}

BUILTIN real rootn(real x, int n) {
  real degree = n, reciprocal = 1 / degree;
  Extended exponent = {reciprocal, cancellingMultiplyAdd(-reciprocal, degree, 1) * reciprocal};
  real result = completePower(positivePower(ABS(x), exponent), x, degree, n & 1);
  return n == 0 || (x < 0 && !(n & 1)) ? NAN : result;
}

/// Takes an estimate of x^(-1/3) to four times as many bits, without a division.
FOLDED real refineInverseCbrt(real x, real estimate) {
  real error = 1 - x * estimate * (estimate * estimate);
  return estimate + estimate * error * ((REAL(14.0 / 81) * error + REAL(2.0 / 9)) * error + REAL(1.0 / 3));
}

BUILTIN real cbrt(real x) {
  // Moved towards 1, neither the cube nor what it misses leaves the normal numbers.
  bool isSmall = ABS(x) < 1;
  real magnitude = ABS(x) * (isSmall ? PER_PRECISION(0x1p54, 0x1p120) : PER_PRECISION(0x1p-54, 0x1p-120));
  // Dividing the bits by -3 does that to the exponent, and is within 4%.
  uint upper = (REAL_WIDTH == 32 ? 0x54a2fa8c : 0x553ef0ff) - (uint)(TO_BITS(magnitude) >> (REAL_WIDTH - 32)) / 3;
  real inverse = refineInverseCbrt(magnitude, FROM_BITS((Bits)upper << (REAL_WIDTH - 32)));
  if (REAL_WIDTH == 64) inverse = refineInverseCbrt(magnitude, inverse);

  real square = inverse * inverse, root = magnitude * square;
  root += cancellingMultiplyAdd(-root * root, root, magnitude) * (square * REAL(1.0 / 3));
  root *= isSmall ? PER_PRECISION(0x1p-18, 0x1p-40) : PER_PRECISION(0x1p18, 0x1p40);
  return isPositiveFinite(ABS(x)) ? COPY_SIGN(root, x) : x;
}

SPREAD_2(real, pow, real, real)
SPREAD_2(real, powr, real, real)
SPREAD_2(real, pown, real, int)
SPREAD_2(real, rootn, real, int)
SPREAD_1(real, cbrt, real)
