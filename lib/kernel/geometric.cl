// Geometric functions of TYPE.
#include "types.h"

#pragma OPENCL FP_CONTRACT ON

#define Real WORKING(TYPE)
#define REAL(size) JOIN(Real, size)
#define WIDEN(size, p) __builtin_convertvector(p, REAL(size))
#define NARROW(size, p) __builtin_convertvector(p, VECTOR(size))

// A sum of squares below LEAST_SQUARES may have lost digits to underflow. The two scales bring the sum of any finite
// vector into range. SHRINK does no more than it must, since it can make the small elements denormal.
#if BITS(Real) == 64
#define LEAST_SQUARES 0x1p-970
#define ENLARGE 0x1p700
#define SHRINK 0x1p-514
#else
#define LEAST_SQUARES 0x1p-103f
#define ENLARGE 0x1p100f
#define SHRINK 0x1p-66f
#endif

FOLDED Real product(REAL(2) p, REAL(2) q) { return p.y * q.y + p.x * q.x; }
FOLDED Real product(REAL(3) p, REAL(3) q) { return p.z * q.z + product(p.xy, q.xy); }
FOLDED Real product(REAL(4) p, REAL(4) q) { return p.w * q.w + product(p.xyz, q.xyz); }

FOLDED bool needsScaling(Real squares) { return (squares < LEAST_SQUARES) | (squares == INFINITY); }

/// What an element counts for in the direction of a vector that has an infinite one.
FOLDED Real besideInfinity(Real x) { return __builtin_isinf(x) ? __builtin_elementwise_copysign((Real)1, x) : 0 * x; }
#define BESIDE_INFINITY(element, p) besideInfinity(p.element)

#define GEOMETRIC(size)                                                                                                \
  FOLDED Real magnitude(REAL(size) p) {                                                                                \
    Real squares = product(p, p), unscale = 1;                                                                         \
    if (RARELY(needsScaling(squares))) {                                                                               \
      p *= squares < 1 ? ENLARGE : SHRINK;                                                                             \
      unscale = squares < 1 ? 1 / ENLARGE : 1 / SHRINK;                                                                \
      squares = product(p, p);                                                                                         \
    }                                                                                                                  \
    return __builtin_elementwise_sqrt(squares) * unscale;                                                              \
  }                                                                                                                    \
  FOLDED REAL(size) direction(REAL(size) p) {                                                                          \
    Real squares = product(p, p);                                                                                      \
    if (RARELY(needsScaling(squares))) {                                                                               \
      p *= squares < 1 ? ENLARGE : SHRINK;                                                                             \
      if (product(p, p) == INFINITY) p = (REAL(size))(ELEMENTS(size, BESIDE_INFINITY, p));                             \
      squares = product(p, p);                                                                                         \
      if (squares == 0) squares = 1;                                                                                   \
    }                                                                                                                  \
    return p * (1 / __builtin_elementwise_sqrt(squares));                                                              \
  }                                                                                                                    \
  BUILTIN TYPE dot(VECTOR(size) p, VECTOR(size) q) { return product(WIDEN(size, p), WIDEN(size, q)); }                 \
  BUILTIN TYPE length(VECTOR(size) p) { return magnitude(WIDEN(size, p)); }                                            \
  BUILTIN TYPE distance(VECTOR(size) p, VECTOR(size) q) { return magnitude(WIDEN(size, p) - WIDEN(size, q)); }         \
  BUILTIN VECTOR(size) normalize(VECTOR(size) p) { return NARROW(size, direction(WIDEN(size, p))); }
GEOMETRIC(2)
GEOMETRIC(3)
GEOMETRIC(4)

BUILTIN TYPE dot(TYPE p, TYPE q) { return p * q; }

BUILTIN TYPE length(TYPE p) { return __builtin_elementwise_abs(p); }

BUILTIN TYPE distance(TYPE p, TYPE q) { return __builtin_elementwise_abs(p - q); }

BUILTIN TYPE normalize(TYPE p) { return p < 0 || p > 0 ? __builtin_elementwise_copysign((TYPE)1, p) : p; }

BUILTIN VECTOR(3) cross(VECTOR(3) p, VECTOR(3) q) {
  // Fusing one of the two products would leave its rounding error as the cross product of a vector with itself.
#pragma OPENCL FP_CONTRACT OFF
  REAL(3) a = WIDEN(3, p), b = WIDEN(3, q);
  return NARROW(3, a.yzx * b.zxy - a.zxy * b.yzx);
}

BUILTIN VECTOR(4) cross(VECTOR(4) p, VECTOR(4) q) { return (VECTOR(4))(cross(p.xyz, q.xyz), 0); }

#if BITS(TYPE) == 32

#define FAST_GEOMETRIC(size)                                                                                           \
  BUILTIN float fast_length(VECTOR(size) p) { return __builtin_elementwise_sqrt(product(p, p)); }                      \
  BUILTIN float fast_distance(VECTOR(size) p, VECTOR(size) q) { return fast_length(p - q); }                           \
  BUILTIN VECTOR(size) fast_normalize(VECTOR(size) p) {                                                                \
    float squares = product(p, p);                                                                                     \
    return p * half_rsqrt(squares < FLT_MIN ? 1 : squares);                                                            \
  }
FAST_GEOMETRIC(2)
FAST_GEOMETRIC(3)
FAST_GEOMETRIC(4)

BUILTIN float fast_length(float p) { return length(p); }

BUILTIN float fast_distance(float p, float q) { return distance(p, q); }

BUILTIN float fast_normalize(float p) { return normalize(p); }

#endif
