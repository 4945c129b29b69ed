// vload_half, vload_halfN and vloada_halfN.
#include "builtin.h"

#define LOAD_VECTOR(size, space)                                                                                       \
  BUILTIN float##size vload_half##size(size_t offset, const space half *p) {                                           \
    return __builtin_convertvector(vload##size(offset, p), float##size);                                               \
  }                                                                                                                    \
  BUILTIN float##size vloada_half##size(size_t offset, const space half *p) {                                          \
    return vload_half##size(0, p + offset * vec_step(half##size));                                                     \
  }
#define LOAD(space, ...)                                                                                               \
  BUILTIN float vload_half(size_t offset, const space half *p) { return p[offset]; }                                   \
  EACH_VECTOR_SIZE(LOAD_VECTOR, space)
EACH_SPACE(LOAD)
