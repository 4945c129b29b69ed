// The function of cl_weft_bfloat16_dot. A CPU that has an instruction for it does not use this code.
#include "builtin.h"

#define DOT(size, ...)                                                                                                 \
  BUILTIN float##size weft_dot_bfloat16(uint##size a, uint##size b, float##size sum) {                                 \
    sum += as_float##size(a & 0xFFFF0000) * as_float##size(b & 0xFFFF0000);                                            \
    return sum + as_float##size(a << 16) * as_float##size(b << 16);                                                    \
  }
EACH_SIZE(DOT)
