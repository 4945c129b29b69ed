// Small arguments are stepped to near 2 by Gamma(x + 1) = x Gamma(x), large ones take Stirling's series, and negative
// ones are reflected by Gamma(-x) = -pi / (x sin(pi x) Gamma(x)).
#include "exponential.h"
#include "logarithm.h"

#define STIRLING_FROM 8
#define REFLECTED_BELOW -0.5f
#define SQRT_TWO_PI REAL(2.5066282746310005)
#define LOG_SQRT_TWO_PI REAL(0.91893853320467274)

/// Gamma(x) = e^logarithm * factor / divisor
typedef struct {
  real logarithm, factor, divisor;
} SmallGamma;

FOLDED SmallGamma smallGamma(real x) {
  real nearest = ROUND_EVEN(x), offset = x - nearest, factor = 1;
  for (int step = 2; step < STIRLING_FROM; ++step) factor *= step < nearest ? offset + step : 1;
  return (SmallGamma){offset * logGammaPolynomial(offset), factor, nearest == 0 ? x * x + x : nearest == 1 ? x : 1};
}

FOLDED real stirlingTail(real x) {
  real reciprocal = 1 / x;
  return reciprocal * stirlingPolynomial(reciprocal * reciprocal);
}

FOLDED bool isPole(real x) { return x <= 0 && TRUNCATE(x) == x; }

BUILTIN real tgamma(real x) {
  bool reflected = x < REFLECTED_BELOW;
  // Beyond this limit the result has overflowed, or underflowed if it is reflected.
  real argument = atMost(reflected ? -x : x, PER_PRECISION(50, 200));

  Extended logarithm;
  real factor = SQRT_TWO_PI, divisor = 1;
  if (argument < STIRLING_FROM) {
    SmallGamma small = smallGamma(argument);
    logarithm = (Extended){small.logarithm, 0};
    factor = small.factor;
    divisor = small.divisor;
  } else {
    logarithm = add(add(multiply(extendedLog(argument), argument - 0.5f), -argument), stirlingTail(argument));
  }

  real numerator = factor, denominator = divisor;
  if (reflected) {
    logarithm = (Extended){-logarithm.high, -logarithm.low};
    numerator = -REAL(M_PI) * divisor;
    denominator = argument * sinpi(-x) * factor;
  }
  Reduction reduction = reduceByLn2(logarithm);
  real result = scaleWidely((1 + expm1OfRemainder(reduction.remainder)) * numerator / denominator, reduction);
  return x == 0 ? 1 / x : isPole(x) ? NAN : result;
}

BUILTIN real lgamma(real x) {
  bool reflected = x < REFLECTED_BELOW;
  real argument = reflected ? -x : x;

  SmallGamma small = smallGamma(argument);
  bool isSmall = argument < STIRLING_FROM, divided = small.divisor != 1;
  real logarithm = log(!isSmall ? argument : divided ? ABS(small.divisor) : small.factor);
  real result = isSmall ? small.logarithm + (divided ? -logarithm : logarithm)
                        : (argument - 0.5f) * (logarithm - 1) + (LOG_SQRT_TWO_PI - 0.5f + stirlingTail(argument));

  if (reflected) result = -log(ABS(x * sinpi(x)) * REAL(M_1_PI)) - result;
  return isPole(x) ? INFINITY : result;
}

BUILTIN real lgamma_r(real x, private int *sign) {
  *sign = isPole(x) ? 0 : x < 0 && sinpi(x) < 0 ? -1 : 1;
  return lgamma(x);
}

SPREAD_1(real, tgamma, real)
SPREAD_1(real, lgamma, real)
SPREAD_POINTER_1(real, lgamma_r, int)
