// cl_khr_extended_async_copies and cl_khr_async_work_group_copy_fence. As in ../async_copy.cl, the work-items share
// each copy and do it at once.
#include "builtin.h"

#define COPIES(toSpace, fromSpace)                                                                                     \
  BUILTIN event_t async_work_group_copy_3D3D(                                                                          \
      toSpace void *to, size_t toOffset, const fromSpace void *from, size_t fromOffset, size_t bytes, size_t columns,  \
      size_t lines, size_t planes, size_t fromLine, size_t fromPlane, size_t toLine, size_t toPlane, event_t event) {  \
    for (size_t plane = 0; plane < planes; ++plane)                                                                    \
      for (size_t line = 0; line < lines; ++line) {                                                                    \
        toSpace char *target = (toSpace char *)to + (toOffset + plane * toPlane + line * toLine) * bytes;              \
        const fromSpace char *source =                                                                                 \
            (const fromSpace char *)from + (fromOffset + plane * fromPlane + line * fromLine) * bytes;                 \
        for (size_t i = __weft_local_linear_id(); i < columns; i += groupSize())                                       \
          __builtin_memcpy(target + i * bytes, source + i * bytes, bytes);                                             \
      }                                                                                                                \
    return event;                                                                                                      \
  }                                                                                                                    \
  BUILTIN event_t async_work_group_copy_2D2D(toSpace void *to, size_t toOffset, const fromSpace void *from,            \
                                             size_t fromOffset, size_t bytes, size_t columns, size_t lines,            \
                                             size_t fromLine, size_t toLine, event_t event) {                          \
    return async_work_group_copy_3D3D(to, toOffset, from, fromOffset, bytes, columns, lines, 1, fromLine, 0, toLine,   \
                                      0, event);                                                                       \
  }
COPIES(local, global)
COPIES(global, local)

COLLECTIVE void async_work_group_copy_fence(cl_mem_fence_flags) { __weft_barrier(); }
