// The type `real`, which is float or double as REAL_WIDTH says, so that each algorithm is written once.
//
// These functions are inlined into kernels and widened with them. So they use no tables, and compute the ordinary case
// for every argument, which lets the optimiser share it between calls and lift it out of loops; a rare branch then
// repairs the result where the argument was not ordinary. `a * b + c` is fused only where the target has FMA, and
// every error bound holds either way.
#pragma once

#include "overloads.h"

#pragma OPENCL FP_CONTRACT ON

#if REAL_WIDTH == 32
#define real float
#define Bits uint
#define SignedBits int
#define PER_PRECISION(forFloat, forDouble) ((real)(forFloat))
#define FRACTION_BITS 23
#define EXPONENT_BIAS 127
#define SCALE __weft_scale_float
#include "approximations_float.h"
#else
#define real double
#define Bits ulong
#define SignedBits long
#define PER_PRECISION(forFloat, forDouble) ((real)(forDouble))
#define FRACTION_BITS 52
#define EXPONENT_BIAS 1023
#define SCALE __weft_scale_double
#include "approximations_double.h"
#endif

#define REAL(value) ((real)(value))
#define TO_BITS(x) __builtin_astype(REAL(x), Bits)
#define FROM_BITS(bits) __builtin_astype((Bits)(bits), real)

#define SIGN_MASK ((Bits)1 << (REAL_WIDTH - 1))
#define FRACTION_MASK (((Bits)1 << FRACTION_BITS) - 1)
#define EXPONENT_MASK (~SIGN_MASK & ~FRACTION_MASK)

#define SMALLEST_NORMAL PER_PRECISION(FLT_MIN, DBL_MIN)
#define LARGEST PER_PRECISION(FLT_MAX, DBL_MAX)
/// 2^FRACTION_BITS: from here on all numbers are integers. A denormal times this is normal.
#define INTEGERS_FROM PER_PRECISION(0x1p23, 0x1p52)
/// Adding this rounds a small number to an integer, and leaves that integer in the low bits of the sum.
#define SHIFTER (INTEGERS_FROM * 1.5f)

// Instructions, without a call into another module.
#define ABS __builtin_elementwise_abs
#define COPY_SIGN(x, sign) __builtin_elementwise_copysign(REAL(x), sign)
#define ROUND_EVEN __builtin_elementwise_roundeven
#define SQRT __builtin_elementwise_sqrt
#define TRUNCATE __builtin_elementwise_trunc
#define IS_NAN __builtin_isnan

/// A large and rare path that stays a call, made for each lane that needs it.
#define OUT_OF_LINE static __attribute__((noinline, const))

/// A value of more than working precision: high + low.
typedef struct {
  real high, low;
} Extended;

/// Passes NaN on, and is one instruction where fmin is three.
FOLDED real atMost(real x, real limit) { return x > limit ? limit : x; }
FOLDED real atLeast(real x, real limit) { return x < limit ? limit : x; }

FOLDED bool isPositiveNormal(real x) {
  return TO_BITS(x) - TO_BITS(SMALLEST_NORMAL) < EXPONENT_MASK - TO_BITS(SMALLEST_NORMAL);
}

FOLDED bool hasSignBit(real x) { return (SignedBits)TO_BITS(x) < 0; }

/// For the exponent of a normal number.
FOLDED real powerOfTwo(int exponent) { return FROM_BITS((Bits)(exponent + EXPONENT_BIAS) << FRACTION_BITS); }

FOLDED real upperHalf(real x) { return FROM_BITS(TO_BITS(x) & ~(FRACTION_MASK >> (FRACTION_BITS - 1) / 2)); }

/// By how much `product`, the rounded a * b, exceeds the true product.
FOLDED real productExcess(real a, real b, real product) {
  if (__weft_has_fma()) return __builtin_elementwise_fma(-a, b, product);
  real aHigh = upperHalf(a), aLow = a - aHigh;
  real bHigh = upperHalf(b), bLow = b - bHigh;
  return product - aHigh * bHigh - aHigh * bLow - aLow * bHigh - aLow * bLow;
}

#if REAL_WIDTH == 32
/// a / b, almost correctly rounded, if b and its reciprocal are normal. On a GPU, it saves the rare paths of a
/// division.
FOLDED float ordinaryQuotient(float a, float b) {
  float reciprocal = native_recip(b), quotient = a * reciprocal;
  return __builtin_elementwise_fma(__builtin_elementwise_fma(-quotient, b, a), reciprocal, quotient);
}
#endif

/// a * b + c for a sum that cancels: on any target, it keeps the bits that rounding the product would lose.
FOLDED real cancellingMultiplyAdd(real a, real b, real c) {
  if (__weft_has_fma()) return __builtin_elementwise_fma(a, b, c);
  real product = a * b;
  return product + c - productExcess(a, b, product);
}

/// a * b + c where a denormal product may be the result. For Vulkan, only the addend of a contraction may be that.
FOLDED real delicateMultiplyAdd(real a, real b, real c) {
  real product = a * b;
  return __weft_has_fma() ? __builtin_elementwise_fma(a, b, c) : product + c;
}

FOLDED Extended multiply(Extended a, real b) {
  real high = a.high * b;
  return (Extended){high, a.low * b - productExcess(a.high, b, high)};
}

/// Requires |a.high| >= |b|.
FOLDED Extended add(Extended a, real b) {
  real high = a.high + b;
  return (Extended){high, a.high - high + b + a.low};
}
