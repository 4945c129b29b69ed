// vloadN and vstoreN of TYPE.
#include "types.h"

#define LOAD(space, size)                                                                                              \
  BUILTIN VECTOR(size) vload##size(size_t offset, const space TYPE *p) {                                               \
    return *(const space Unaligned##size *)(p + offset * size);                                                        \
  }
#define STORE(space, size)                                                                                             \
  BUILTIN void vstore##size(VECTOR(size) data, size_t offset, space TYPE *p) {                                         \
    *(space Unaligned##size *)(p + offset * size) = data;                                                              \
  }
#define WHOLE_VECTOR(size)                                                                                             \
  typedef VECTOR(size) __attribute__((aligned(sizeof(TYPE)))) Unaligned##size;                                         \
  EACH_SPACE(LOAD, size)                                                                                               \
  EACH_WRITABLE_SPACE(STORE, size)
WHOLE_VECTOR(2)
WHOLE_VECTOR(4)
WHOLE_VECTOR(8)
WHOLE_VECTOR(16)

// An access to a vector of three would touch a fourth element.
#define LOAD_THREE(space, ...)                                                                                         \
  BUILTIN VECTOR(3) vload3(size_t offset, const space TYPE *p) {                                                       \
    p += offset * 3;                                                                                                   \
    return (VECTOR(3))(p[0], p[1], p[2]);                                                                              \
  }
#define STORE_THREE(space, ...)                                                                                        \
  BUILTIN void vstore3(VECTOR(3) data, size_t offset, space TYPE *p) {                                                 \
    p += offset * 3;                                                                                                   \
    p[0] = data.x;                                                                                                     \
    p[1] = data.y;                                                                                                     \
    p[2] = data.z;                                                                                                     \
  }
EACH_SPACE(LOAD_THREE)
EACH_WRITABLE_SPACE(STORE_THREE)
