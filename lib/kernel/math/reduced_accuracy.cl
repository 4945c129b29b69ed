// The native_ and half_ functions, which exist for float only. They keep about the accuracy that GPUs give them, since
// kernels have come to rely on it. The native_ ones save time by leaving out extreme arguments.
#include "angle.h"
#include "exponential.h"

// The ends of the range have the exponent fields of zero and infinity, so denormals are flushed.
BUILTIN float native_exp2(float x) {
  float clamped = atMost(atLeast(x, -EXPONENT_BIAS), EXPONENT_BIAS + 1), shifted = clamped + EXPONENT_SHIFTER;
  Reduction reduction = {shifted, clamped - (shifted - EXPONENT_SHIFTER)};
  return exp2Polynomial(reduction.remainder) * scaleOf(reduction);
}

BUILTIN float native_exp(float x) { return native_exp2(x * M_LOG2E_F); }
BUILTIN float native_exp10(float x) { return native_exp2(x * REAL(M_LN10 / M_LN2)); }
BUILTIN float native_powr(float x, float y) { return native_exp2(y * log2(x)); }

/// A huge angle loses its phase, but still gives a sine between -1 and 1.
FOLDED Angle reduceCoarsely(float x) {
  Angle angle = reduceOrdinaryAngle(x);
  return (Angle){angle.quarters, atMost(atLeast(angle.remainder, -1), 1)};
}

BUILTIN float native_sin(float x) { return sine(reduceCoarsely(x)); }
BUILTIN float native_cos(float x) { return cosine(reduceCoarsely(x)); }
BUILTIN float native_tan(float x) { return tangent(reduceCoarsely(x)); }

BUILTIN float native_recip(float x) { return 1 / x; }
BUILTIN float native_divide(float x, float y) { return x / y; }

SPREAD_1(float, native_exp2, float)
SPREAD_1(float, native_exp, float)
SPREAD_1(float, native_exp10, float)
SPREAD_2(float, native_powr, float, float)
SPREAD_1(float, native_sin, float)
SPREAD_1(float, native_cos, float)
SPREAD_1(float, native_tan, float)
SPREAD_1(float, native_recip, float)
SPREAD_2(float, native_divide, float, float)

#define ALIAS_1(name, original)                                                                                        \
  BUILTIN float name(float x) { return original(x); }                                                                  \
  SPREAD_1(float, name, float)
#define ALIAS_2(name, original)                                                                                        \
  BUILTIN float name(float x, float y) { return original(x, y); }                                                      \
  SPREAD_2(float, name, float, float)

ALIAS_1(native_log, log)
ALIAS_1(native_log2, log2)
ALIAS_1(native_log10, log10)
ALIAS_1(native_sqrt, sqrt)
ALIAS_1(native_rsqrt, rsqrt)

// OpenCL C lacks these two. They stand for `tanh` and `pow` under -cl-fast-relaxed-math on a GPU.
ALIAS_1(native_tanh, tanh)
BUILTIN float native_pow(float x, float y) {
  float power = native_powr(ABS(x), y);
  // Only an integer y may go with a negative x. An odd one keeps the sign.
  power = as_float(as_uint(power) | (as_uint(x) & (uint)(int)atMost(ABS(y), 0x1p24f) << 31));
  return y == 2 ? x * x : y == 0 ? 1 : power;
}
SPREAD_2(float, native_pow, float, float)

ALIAS_1(half_exp, exp)
ALIAS_1(half_exp2, exp2)
ALIAS_1(half_exp10, exp10)
ALIAS_1(half_log, log)
ALIAS_1(half_log2, log2)
ALIAS_1(half_log10, log10)
ALIAS_2(half_powr, powr)
ALIAS_1(half_sin, sin)
ALIAS_1(half_cos, cos)
ALIAS_1(half_tan, tan)
ALIAS_1(half_sqrt, sqrt)
ALIAS_1(half_rsqrt, rsqrt)
ALIAS_1(half_recip, native_recip)
ALIAS_2(half_divide, native_divide)
