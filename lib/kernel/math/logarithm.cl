#include "logarithm.h"

/// ln(1 + f) for f in [-1/3, 1/2], by the series of 2 atanh(f / (2 + f)), arranged so that the exact f leads.
FOLDED real log1pByQuotient(real f) {
  real s = f / (2 + f), square = s * s;
  return f - s * (f - square * atanhPolynomial(square));
}

/// For float, the longer series in f itself is cheaper than a division.
FOLDED real logOfSignificand(Decomposition parts) {
  real f = parts.fraction;
#if REAL_WIDTH == 32
  return f * f * log1pPolynomial(f) + f;
#else
  return log1pByQuotient(f);
#endif
}

FOLDED real naturalLog(Decomposition parts) { return parts.exponent * REAL(M_LN2) + logOfSignificand(parts); }

FOLDED real binaryLog(Decomposition parts) { return logOfSignificand(parts) * REAL(M_LOG2E) + parts.exponent; }

FOLDED real decimalLog(Decomposition parts) {
  return parts.exponent * LOG10_2_HIGH + (logOfSignificand(parts) * REAL(M_LOG10E) + parts.exponent * LOG10_2_LOW);
}

/// The logarithm, to any base, of a zero, a negative number, infinity or NaN.
FOLDED real specialLog(real x) { return x == 0 ? -INFINITY : x == INFINITY ? INFINITY : NAN; }

#define DEFINE_LOGARITHM(name, ordinary)                                                                               \
  BUILTIN real name(real x) {                                                                                          \
    real result = ordinary(decompose(x, 0));                                                                           \
    if (RARELY(!isPositiveNormal(x))) {                                                                                \
      real ofDenormal = ordinary(decompose(x * INTEGERS_FROM, FRACTION_BITS)), special = specialLog(x);                \
      result = x > 0 && x < INFINITY ? ofDenormal : special;                                                           \
    }                                                                                                                  \
    return result;                                                                                                     \
  }                                                                                                                    \
  SPREAD_1(real, name, real)

DEFINE_LOGARITHM(log, naturalLog)
DEFINE_LOGARITHM(log2, binaryLog)
DEFINE_LOGARITHM(log10, decimalLog)

#if REAL_WIDTH == 32
// For a GPU, where a few selects cost less than a second copy of the polynomial.
#define DEFINE_COMPACT_LOGARITHM(name, ordinary)                                                                       \
  BUILTIN float name(float x) {                                                                                        \
    float result = ordinary(decomposeAny(x)), special = specialLog(x);                                                 \
    return ((x > 0) & (x < INFINITY)) ? result : special;                                                              \
  }                                                                                                                    \
  SPREAD_1(float, name, float)
DEFINE_COMPACT_LOGARITHM(compact_log, naturalLog)
DEFINE_COMPACT_LOGARITHM(compact_log2, binaryLog)
DEFINE_COMPACT_LOGARITHM(compact_log10, decimalLog)
#endif

BUILTIN real log1p(real x) {
  // 1 + x only chooses the exponent, for a significand in [3/4, 3/2). The fraction comes from x, which has more bits.
  // The scale is built four times too large, since the smallest are not normal.
  real sum = 1 + x;
  Bits field = (TO_BITS(sum) + (TO_BITS(1) - TO_BITS(0.75f))) & EXPONENT_MASK;
  real quadrupleScale = FROM_BITS(TO_BITS(4) + TO_BITS(1) - field);
  real fraction = delicateMultiplyAdd(x * quadrupleScale, 0.25f, quadrupleScale * 0.25f - 1);
  real exponent = toRealLess(field >> FRACTION_BITS, EXPONENT_BIAS);

  real result = COPY_SIGN(exponent * LN2_HIGH + (exponent * LN2_LOW + log1pByQuotient(fraction)), x);
  if (RARELY(!isPositiveNormal(sum))) result = specialLog(sum);
  return result;
}

SPREAD_1(real, log1p, real)
