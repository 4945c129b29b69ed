// Reduces an angle to whole quarter turns and a remainder of at most an eighth of a turn.
#pragma once

#include "real.h"

/// Beyond this, x * 2 / pi is rounded too coarsely, and three parts of pi are too few.
#define ORDINARY_ANGLE_LIMIT PER_PRECISION(0x1p18, 0x1p40)

typedef struct {
  Bits quarters; ///< Only the lowest two bits count.
  real remainder;
} Angle;

FOLDED Angle reduceOrdinaryAngle(real x) {
  real shifted = x * REAL(M_2_PI) + SHIFTER;
  real n = shifted - SHIFTER;
  real remainder = cancellingMultiplyAdd(n, -HALF_PI_MIDDLE, cancellingMultiplyAdd(n, -HALF_PI_HIGH, x));
  return (Angle){TO_BITS(shifted), remainder - n * HALF_PI_LOW};
}

/// The angle pi * x.
FOLDED Angle reduceHalfTurns(real x) {
  real withinTurn = x - 2 * ROUND_EVEN(0.5f * x);
  real shifted = 2 * withinTurn + SHIFTER;
  return (Angle){TO_BITS(shifted), (withinTurn - 0.5f * (shifted - SHIFTER)) * REAL(M_PI)};
}

/// The binary digits of 2 / pi, after a word of zeros for those before the point.
static constant ulong twoOverPi[] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
    0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
};

/// The 64 bits of twoOverPi that follow the first `skipped`.
FOLDED ulong digitsOfTwoOverPi(uint skipped) {
  uint word = skipped / 64, shift = skipped % 64;
  return twoOverPi[word] << shift | twoOverPi[word + 1] >> 1 >> (63 - shift);
}

/// Payne and Hanek's method, for a finite x > 1: multiplies by just those digits of 2 / pi that give more than whole
/// turns. No double lies within 2^-62 of a multiple of pi / 2, so 192 of them are enough.
FOLDED Angle reduceLargeAngle(real x) {
  ulong significand = (TO_BITS(x) & FRACTION_MASK) | (FRACTION_MASK + 1);
  int exponent = (int)(TO_BITS(x) >> FRACTION_BITS) - EXPONENT_BIAS - FRACTION_BITS;
  uint skipped = 64 + exponent - 2;
  ulong first = digitsOfTwoOverPi(skipped), second = digitsOfTwoOverPi(skipped + 64);

  // The product in quarter turns, with two bits before the point.
  ulong carried = mul_hi(significand, digitsOfTwoOverPi(skipped + 128));
  ulong lower = significand * second + carried;
  ulong upper = significand * first + mul_hi(significand, second) + (lower < carried);

  // Read as signed, the fraction is the distance from the nearest quarter.
  long fraction = upper << 2 | lower >> 62;
#if REAL_WIDTH == 32
  // Not every GPU has doubles. No float is near enough to a quarter to need more of the product.
  float rounded = fraction >> 1, high = rounded * 0x1p-63f, low = ((fraction >> 1) - (long)rounded) * 0x1p-63f;
#else
  double coarse = (double)(fraction >> 11) * 0x1p-53;
  double fine = (double)(long)((ulong)fraction << 53 >> 11 | lower << 2 >> 22) * 0x1p-106;
  double finest = (double)(long)(lower & 0xfffff) * 0x1p-126;
  double high = coarse + fine, low = coarse - high + fine + finest;
#endif
  real product = high * HALF_PI_HIGH;
  real correction = low * HALF_PI_HIGH + high * HALF_PI_MIDDLE - productExcess(high, HALF_PI_HIGH, product);
  return (Angle){(upper >> 62) + (fraction < 0), product + correction};
}

FOLDED Angle reduceHugeAngle(real x) {
  if (ABS(x) == INFINITY) return (Angle){0, NAN};
  Angle angle = reduceLargeAngle(ABS(x));
  return x < 0 ? (Angle){-angle.quarters, -angle.remainder} : angle;
}

FOLDED real sineOfRemainder(real x) { return x * (x * x * sinPolynomial(x * x) + 1); }
FOLDED real cosineOfRemainder(real x) { return x * x * cosPolynomial(x * x) + 1; }

/// Evaluates both polynomials, so the cosine of the same angle costs only its selection.
FOLDED real sine(Angle angle) {
  real even = sineOfRemainder(angle.remainder), odd = cosineOfRemainder(angle.remainder);
  return FROM_BITS(TO_BITS(angle.quarters & 1 ? odd : even) ^ (angle.quarters << (REAL_WIDTH - 2) & SIGN_MASK));
}

FOLDED real cosine(Angle angle) { return sine((Angle){angle.quarters + 1, angle.remainder}); }

FOLDED real tangent(Angle angle) {
  real s = sineOfRemainder(angle.remainder), c = cosineOfRemainder(angle.remainder);
  return (angle.quarters & 1 ? -c : s) / (angle.quarters & 1 ? s : c);
}
