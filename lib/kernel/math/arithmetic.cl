#include "real.h"

BUILTIN real fabs(real x) { return ABS(x); }
BUILTIN real copysign(real x, real y) { return COPY_SIGN(x, y); }
BUILTIN real fma(real a, real b, real c) { return __builtin_elementwise_fma(a, b, c); }
BUILTIN real mad(real a, real b, real c) { return a * b + c; }
BUILTIN real fdim(real x, real y) { return x <= y ? 0 : x - y; }
BUILTIN real sqrt(real x) { return SQRT(x); }

BUILTIN real fmax(real x, real y) { return __builtin_elementwise_maxnum(x, y); }
BUILTIN real fmin(real x, real y) { return __builtin_elementwise_minnum(x, y); }
BUILTIN real maxmag(real x, real y) { return ABS(x) > ABS(y) ? x : ABS(y) > ABS(x) ? y : fmax(x, y); }
BUILTIN real minmag(real x, real y) { return ABS(x) < ABS(y) ? x : ABS(y) < ABS(x) ? y : fmin(x, y); }

BUILTIN real rsqrt(real x) {
#if REAL_WIDTH == 32
  if (__weft_rsqrt_estimate_bits() == 8) {
    // A minimax parabola for 1 / sqrt(1 + error). For zero and infinity the error is NaN, and -1 in its place keeps
    // the estimate.
    real estimate = __weft_rsqrt_estimate(x);
    real error = x * estimate * estimate - 1;
    error = error > -1 ? error : -1;
    return estimate * error * (0.375f * error - 0.50001f) + estimate;
  }
  if (__weft_rsqrt_estimate_bits() == 14) {
    // One Newton step. For zero and infinity the error is NaN, and any positive number in its place keeps the estimate.
    real estimate = __weft_rsqrt_estimate(x);
    real error = 1 - x * estimate * estimate;
    return 0.5f * estimate * (error < 1 ? error : 1) + estimate;
  }
#endif
  return 1 / SQRT(x);
}

BUILTIN real hypot(real x, real y) {
  real sum = x * x + y * y, result = SQRT(sum);
  if (RARELY(!((sum > PER_PRECISION(0x1p-100, 0x1p-900)) & (sum < INFINITY)))) {
    real up = PER_PRECISION(0x1p100, 0x1p700), down = 1 / up;
    real scale = sum < 1 ? up : down, scaledX = x * scale, scaledY = y * scale;
    result = SQRT(scaledX * scaledX + scaledY * scaledY) * (sum < 1 ? down : up);
    if (ABS(x) == INFINITY || ABS(y) == INFINITY) result = INFINITY;
  }
  return result;
}

SPREAD_1(real, fabs, real)
SPREAD_2(real, copysign, real, real)
SPREAD_3(real, fma, real, real, real)
SPREAD_3(real, mad, real, real, real)
SPREAD_2(real, fdim, real, real)
SPREAD_1(real, sqrt, real)
SPREAD_2(real, fmax, real, real)
SPREAD_2(real, fmin, real, real)
BROADCAST_LAST(real, fmax)
BROADCAST_LAST(real, fmin)
SPREAD_2(real, maxmag, real, real)
SPREAD_2(real, minmag, real, real)
SPREAD_1(real, rsqrt, real)
SPREAD_2(real, hypot, real, real)
