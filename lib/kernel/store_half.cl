// vstore_half, vstore_halfN and vstorea_halfN from TYPE.
#include "types.h"

#define STORE_VECTOR(size, space, rounding)                                                                            \
  BUILTIN void vstore_half##size##rounding(VECTOR(size) data, size_t offset, space half *p) {                          \
    vstore##size(convert_half##size##rounding(data), offset, p);                                                       \
  }                                                                                                                    \
  BUILTIN void vstorea_half##size##rounding(VECTOR(size) data, size_t offset, space half *p) {                         \
    vstore##size(convert_half##size##rounding(data), 0, p + offset * vec_step(half##size));                            \
  }
#define STORE(space, rounding)                                                                                         \
  BUILTIN void vstore_half##rounding(TYPE data, size_t offset, space half *p) {                                        \
    p[offset] = convert_half##rounding(data);                                                                          \
  }                                                                                                                    \
  EACH_VECTOR_SIZE(STORE_VECTOR, space, rounding)
EACH_WRITABLE_SPACE(STORE, )
EACH_WRITABLE_SPACE(STORE, _rte)
EACH_WRITABLE_SPACE(STORE, _rtz)
EACH_WRITABLE_SPACE(STORE, _rtp)
EACH_WRITABLE_SPACE(STORE, _rtn)
