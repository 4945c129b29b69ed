// The functions of cl_khr_integer_dot_product.
#include "builtin.h"

#define DOT(Result, A, B, signs)                                                                                       \
  BUILTIN Result dot(A a, B b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }                               \
  BUILTIN Result dot_acc_sat(A a, B b, Result sum) { return __builtin_elementwise_add_sat(dot(a, b), sum); }           \
  BUILTIN Result dot_4x8packed_##signs##_##Result(uint a, uint b) { return dot(as_##A(a), as_##B(b)); }                \
  BUILTIN Result dot_acc_sat_4x8packed_##signs##_##Result(uint a, uint b, Result sum) {                                \
    return dot_acc_sat(as_##A(a), as_##B(b), sum);                                                                     \
  }
DOT(uint, uchar4, uchar4, uu)
DOT(int, char4, char4, ss)
DOT(int, uchar4, char4, us)
DOT(int, char4, uchar4, su)
