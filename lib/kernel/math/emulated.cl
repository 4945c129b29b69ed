// Operations that every CPU has, for Vulkan, which promises less of them. Those named `exact` are correctly rounded.
// They compute on integers, so they keep denormals even where the GPU flushes them.
#include "real.h"

#pragma OPENCL FP_CONTRACT OFF

#define Wide unsigned _BitInt(2 * REAL_WIDTH)
#define SignedWide _BitInt(2 * REAL_WIDTH)

/// Vulkan's own division of floats: within 2.5 ULP, for a divisor from 2^-126 to 2^126.
FOLDED float divideRoughly(float x, float y) {
#pragma clang fp reciprocal(on)
  return x / y;
}

/// The magnitude `digits` * 2^`exponent`, where the leading bit is just above a fraction's.
typedef struct {
  ulong digits;
  int exponent;
} Unpacked;

FOLDED bool isOrdinary(real x) { return (TO_BITS(x) & ~SIGN_MASK) - 1 < EXPONENT_MASK - 1; }

/// Zeros, infinities and NaN stay. All else becomes 1 with its sign, which no GPU flushes.
FOLDED real tamed(real x) { return isOrdinary(x) ? COPY_SIGN(1, x) : x; }

FOLDED Unpacked unpack(real x) {
  const int field = (TO_BITS(x) & ~SIGN_MASK) >> FRACTION_BITS;
  const Bits digits = (TO_BITS(x) & FRACTION_MASK) | (Bits)(field != 0) << FRACTION_BITS;
  const int shift = __builtin_clzg(digits | 1) - (REAL_WIDTH - 1 - FRACTION_BITS);
  return (Unpacked){digits << shift, (field ? field : 1) - EXPONENT_BIAS - FRACTION_BITS - shift};
}

/// Rounds `digits` * 2^`exponent`, which is not zero. If that is inexact, its last bit is set and is not among the
/// first FRACTION_BITS + 2.
FOLDED real pack(Bits sign, ulong digits, int exponent) {
  const int lead = __builtin_clzg(digits | 1), field = exponent - lead + 63 + EXPONENT_BIAS;
  const int dropped = 63 - FRACTION_BITS + (field < 1 ? 1 - field : 0);
  digits <<= lead;
  const ulong kept = dropped < 64 ? digits >> dropped : 0, rest = dropped <= 64 ? digits << (64 - dropped) : 0;
  const Bits rounded = kept + ((rest | (kept & 1)) > 1UL << 63);
  const Bits bits = ((Bits)(field < 1 ? 0 : field - 1) << FRACTION_BITS) + rounded;
  return FROM_BITS((sign & SIGN_MASK) | (field > 2 * EXPONENT_BIAS ? EXPONENT_MASK : bits));
}

/// An estimate of the quotient is corrected by its exact remainder, which fits although its terms wrap around.
BUILTIN real __weft_exact_divide(real x, real y) {
  const Unpacked a = unpack(x), b = unpack(y);
  const real divisor = (SignedBits)b.digits;
  real inverse = divideRoughly(1, divisor);
  for (int bits = 20; bits < FRACTION_BITS - 3; bits *= 2) inverse += inverse * (1 - divisor * inverse);
  long quotient = (SignedBits)((SignedBits)a.digits * inverse * ((Bits)8 << FRACTION_BITS));
  long rest = (a.digits << (FRACTION_BITS + 3)) - quotient * b.digits;
  const int step = __builtin_elementwise_floor(rest * inverse);
  quotient += step, rest -= step * b.digits;
  quotient += rest < 0 ? -1 : rest >= (long)b.digits;
  const bool isExact = rest == 0 || rest == (long)b.digits;
  const real result = pack(TO_BITS(x) ^ TO_BITS(y), quotient | !isExact, a.exponent - b.exponent - FRACTION_BITS - 3);
  return isOrdinary(x) && isOrdinary(y) ? result : divideRoughly(tamed(x), tamed(y));
}

/// By the same method.
BUILTIN real __weft_exact_sqrt(real x) {
  const Unpacked a = unpack(x);
  const int shift = FRACTION_BITS + 4 + ((a.exponent + FRACTION_BITS) & 1);
  const real square = (SignedBits)a.digits * powerOfTwo(shift);
  real inverse = __weft_rsqrt_estimate(square);
  for (int bits = 20; bits < FRACTION_BITS - 3; bits *= 2) inverse += 0.5f * inverse * (1 - square * inverse * inverse);
  ulong root = (SignedBits)(square * inverse);
  root += (int)__builtin_elementwise_floor((long)((a.digits << shift) - root * root) * (0.5f * inverse));
  const long rest = (a.digits << shift) - root * root;
  root += rest<0 ? -1 : rest>(long)(2 * root);
  const real result = pack(0, root | (root * root != a.digits << shift), (a.exponent - shift) / 2);
  return hasSignBit(x) && TO_BITS(x) != SIGN_MASK ? NAN : isOrdinary(x) ? result : x;
}

/// The last bit of the result is set if any that was dropped is.
FOLDED Wide shiftStickily(Wide digits, int count) {
  count = count < 2 * REAL_WIDTH ? count : 2 * REAL_WIDTH - 1;
  const Wide shifted = digits >> count;
  return shifted | (shifted << count != digits);
}

BUILTIN real __weft_exact_fma(real x, real y, real z) {
  // Both terms get two free bits at the top.
  const int productShift = 2 * REAL_WIDTH - 4 - 2 * FRACTION_BITS, addendShift = 2 * REAL_WIDTH - 3 - FRACTION_BITS;
  const Unpacked a = unpack(x), b = unpack(y), c = unpack(z);
  const int productExponent = a.exponent + b.exponent - productShift;
  const int addendExponent = c.digits ? c.exponent - addendShift : productExponent;
  int exponent = productExponent > addendExponent ? productExponent : addendExponent;
  const Wide product = shiftStickily((Wide)a.digits * b.digits << productShift, exponent - productExponent);
  const Wide addend = shiftStickily((Wide)c.digits << addendShift, exponent - addendExponent);
  Bits sign = TO_BITS(x) ^ TO_BITS(y);
  Wide sum = (sign ^ TO_BITS(z)) & SIGN_MASK ? product - addend : product + addend;
  if ((SignedWide)sum < 0) sum = -sum, sign = ~sign;
#if REAL_WIDTH == 64
  const int excess = 64 - __builtin_clzg((ulong)(sum >> 64), 64);
  sum = shiftStickily(sum, excess), exponent += excess;
#endif
  const bool isFinite = (TO_BITS(z) & EXPONENT_MASK) != EXPONENT_MASK;
  const real special = tamed(x) * tamed(y);
  return isOrdinary(x) && isOrdinary(y) && isFinite ? sum ? pack(sign, sum, exponent) : 0
         : special == 0 && isOrdinary(z)            ? z
                                                    : special + tamed(z);
}

/// `rounded` has been rounded to the nearest, and lacks `error`. The result is rounded to odd instead, so that it can
/// be rounded once more.
FOLDED float toOdd(float rounded, real error) {
  const uint bits = as_uint(rounded);
  return !(ABS(error) > 0) || bits & 1 ? rounded : as_float(bits + (hasSignBit(error) == bits >> 31 ? 1 : -1));
}

#if REAL_WIDTH == 32
BUILTIN uint __weft_to_half(float x) {
  const uint bits = as_uint(x) & ~SIGN_MASK;
  const uint normal = (bits - (112 << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
  // The addition rounds at the last bit of a denormal half.
  const uint denormal = as_uint(as_float(bits) + 0.5f) - as_uint(0.5f);
  const uint magnitude = bits > EXPONENT_MASK ? 0x7e00 | (bits >> 13 & 0x1ff)
                         : bits >= 143 << 23  ? 0x7c00
                         : bits < 113 << 23   ? denormal
                                              : normal;
  return magnitude | (as_uint(x) >> 16 & 0x8000);
}

BUILTIN float __weft_from_half(uint bits) {
  const uint magnitude = bits & 0x7fff;
  const uint widened =
      magnitude < 0x400 ? as_uint(magnitude * 0x1p-24f) : (magnitude << 13) + ((magnitude < 0x7c00 ? 112 : 224) << 23);
  return as_float(widened | (bits & 0x8000) << 16);
}

/// For halves as floats, whose product is exact.
BUILTIN float __weft_half_fma(float x, float y, float z) {
  const float product = x * y, sum = product + z, part = sum - product;
  return toOdd(sum, (product - (sum - part)) + (z - part));
}

/// Within 2.5 ULP for any divisor.
BUILTIN float __weft_near_divide(float x, float y) {
  const float scale = ABS(y) > 0x1p96f ? 0x1p-32f : ABS(y) < FLT_MIN ? 0x1p32f : 1;
  return divideRoughly(x * scale, y * scale);
}

/// Within 3 ULP, by one Newton step. It works on half the root, whose square cannot overflow.
BUILTIN float __weft_near_sqrt(float x) {
  const float inverse = __weft_rsqrt_estimate(x), root = x * inverse, part = 0.5f * root;
  return x == 0 || x == INFINITY ? x : root + (0.25f * x - part * part) * (2 * inverse);
}
#else
BUILTIN uint __weft_to_half(float x);
BUILTIN uint __weft_to_half(double x) { return __weft_to_half(toOdd(x, x - (float)x)); }

// Vulkan promises no more precision for rounding a double to an integer than for rounding a float.
BUILTIN double __weft_rint(double x) {
  return ABS(x) < INTEGERS_FROM ? COPY_SIGN(ABS(x) + INTEGERS_FROM - INTEGERS_FROM, x) : x;
}
BUILTIN double __weft_floor(double x) { return __weft_rint(x) - (__weft_rint(x) > x); }
BUILTIN double __weft_ceil(double x) { return -__weft_floor(-x); }
BUILTIN double __weft_trunc(double x) { return COPY_SIGN(__weft_floor(ABS(x)), x); }

// OpenCL demands denormal doubles. The rest of this file is for a GPU that may flush them.

FOLDED uint exponentField(double x) { return (uint)(TO_BITS(x) >> 32) << 1 >> 21; }

/// Makes a denormal `x` normal if `other` is no larger than a denormal. The two then compare as they did.
BUILTIN double __weft_denormal_lift(double x, double other) {
  const bool lifts = !(exponentField(x) | exponentField(other)) & (TO_BITS(x) << 1 != 0);
  return lifts ? FROM_BITS(TO_BITS(x) | TO_BITS(DBL_MIN)) : x;
}

/// For a small `x`, the whole number x * 2^1074.
FOLDED double inLeastUnits(double x) {
  const double shifted = FROM_BITS((TO_BITS(x) & ~SIGN_MASK) + ((ulong)(exponentField(x) ? 1074 : 1075) << 52));
  return COPY_SIGN(shifted - (exponentField(x) ? 0 : INTEGERS_FROM), x);
}

BUILTIN double __weft_denormal_add(double x, double y) {
  // Otherwise the sum is not denormal, and a denormal term is too small to change it.
  if (!RARELY((exponentField(x) | exponentField(y)) < 64)) return x + y;
  const double sum = inLeastUnits(x) + inLeastUnits(y);
  const bool isDenormal = ABS(sum) < INTEGERS_FROM;
  const double shifted = COPY_SIGN(ABS(sum) + (isDenormal ? INTEGERS_FROM : 0), sum);
  return FROM_BITS(TO_BITS(shifted) - ((ulong)(isDenormal ? 1075 : 1074) << 52));
}

BUILTIN double __weft_denormal_multiply(double x, double y) {
  const double product = x * y;
  if (!RARELY(!(ABS(product) > DBL_MIN))) return product;
  const Unpacked a = unpack(x), b = unpack(y);
  const Wide digits = (Wide)a.digits * b.digits;
  const double result =
      pack(TO_BITS(x) ^ TO_BITS(y), (ulong)(digits >> 42) | ((ulong)digits << 22 != 0), a.exponent + b.exponent + 42);
  return isOrdinary(x) && isOrdinary(y) ? result : tamed(x) * tamed(y);
}

/// For the steps of this library's series, where only the leading term `z` can be a denormal that matters.
BUILTIN double __weft_denormal_step(double x, double y, double z) {
  const double sum = x * y + z;
  return ((sum == 0) & (exponentField(z) == 0) & (TO_BITS(z) << 1 != 0)) ? z : sum;
}
#endif
