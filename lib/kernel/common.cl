// Common functions of TYPE.
#include "types.h"

#pragma OPENCL FP_CONTRACT ON

typedef WORKING(TYPE) Real;

// NaN operands are undefined here, which lets each be one instruction.
BUILTIN TYPE min(TYPE x, TYPE y) { return y < x ? y : x; }
SPREAD_2(TYPE, min, TYPE, TYPE)
BROADCAST_LAST(TYPE, min)

BUILTIN TYPE max(TYPE x, TYPE y) { return x < y ? y : x; }
SPREAD_2(TYPE, max, TYPE, TYPE)
BROADCAST_LAST(TYPE, max)

// fmin(fmax(x, low), high), arranged so that only the bounds, which are mostly constant or uniform, are tested for NaN.
BUILTIN TYPE clamp(TYPE x, TYPE low, TYPE high) {
  TYPE raised = x > low ? x : low;
  x = low == low ? raised : x;
  TYPE lowered = x < high ? x : high;
  return high == high ? lowered : x;
}
SPREAD_3(TYPE, clamp, TYPE, TYPE, TYPE)
BROADCAST_LAST_TWO(TYPE, clamp)

BUILTIN TYPE degrees(TYPE angle) { return (Real)angle * (Real)(180 / M_PI); }
SPREAD_1(TYPE, degrees, TYPE)

BUILTIN TYPE radians(TYPE angle) { return (Real)angle * (Real)(M_PI / 180); }
SPREAD_1(TYPE, radians, TYPE)

BUILTIN TYPE mix(TYPE x, TYPE y, TYPE share) { return (Real)x + ((Real)y - (Real)x) * (Real)share; }
SPREAD_3(TYPE, mix, TYPE, TYPE, TYPE)

BUILTIN TYPE step(TYPE edge, TYPE x) { return x < edge ? (TYPE)0 : (TYPE)1; }
SPREAD_2(TYPE, step, TYPE, TYPE)

BUILTIN TYPE smoothstep(TYPE low, TYPE high, TYPE x) {
  Real t = ((Real)x - (Real)low) / ((Real)high - (Real)low);
  t = t > 0 ? t : 0;
  t = t < 1 ? t : 1;
  return t * t * (3 - 2 * t);
}
SPREAD_3(TYPE, smoothstep, TYPE, TYPE, TYPE)

BUILTIN TYPE sign(TYPE x) {
  TYPE withSign = __builtin_elementwise_copysign(x == 0 ? (TYPE)0 : (TYPE)1, x);
  return x == x ? withSign : (TYPE)0;
}
SPREAD_1(TYPE, sign, TYPE)

#define WITH_SCALARS(size, ...)                                                                                        \
  BUILTIN VECTOR(size) mix(VECTOR(size) x, VECTOR(size) y, TYPE share) { return mix(x, y, (VECTOR(size))share); }      \
  BUILTIN VECTOR(size) step(TYPE edge, VECTOR(size) x) { return step((VECTOR(size))edge, x); }                         \
  BUILTIN VECTOR(size) smoothstep(TYPE low, TYPE high, VECTOR(size) x) {                                               \
    return smoothstep((VECTOR(size))low, (VECTOR(size))high, x);                                                       \
  }
EACH_VECTOR_SIZE(WITH_SCALARS)
