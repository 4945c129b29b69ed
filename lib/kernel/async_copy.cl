// Asynchronous copies and prefetch of TYPE. The work-items share each copy and do it at once, neighbours taking
// neighbouring elements, so events carry nothing and wait_group_events is a barrier.
#include "types.h"

#define COPY(Element, Copied, toSpace, toStride, fromSpace, fromStride)                                                \
  BUILTIN event_t async_work_group_strided_copy(toSpace Element *to, const fromSpace Element *from, size_t count,      \
                                                size_t stride, event_t event) {                                        \
    for (size_t i = __weft_local_linear_id(); i < count; i += groupSize())                                             \
      ((toSpace Copied *)to)[i * toStride] = ((const fromSpace Copied *)from)[i * fromStride];                         \
    return event;                                                                                                      \
  }                                                                                                                    \
  BUILTIN event_t async_work_group_copy(toSpace Element *to, const fromSpace Element *from, size_t count,              \
                                        event_t event) {                                                               \
    return async_work_group_strided_copy(to, from, count, 1, event);                                                   \
  }

// Vectors of three are copied as vectors of four, padding included.
#define COPIES(size, copiedSize)                                                                                       \
  COPY(VECTOR(size), VECTOR(copiedSize), local, 1, global, stride)                                                     \
  COPY(VECTOR(size), VECTOR(copiedSize), global, stride, local, 1)
COPIES(, )
COPIES(2, 2)
COPIES(3, 4)
COPIES(4, 4)
COPIES(8, 8)
COPIES(16, 16)

// The hint is declined: taking it would cost a loop in every work-item, for lines that the hardware fetches anyway.
#define PREFETCH(size, ...)                                                                                            \
  BUILTIN void prefetch(const global VECTOR(size) *, size_t) {}
EACH_SIZE(PREFETCH)
