// The built-in functions that generated kernels use, for their reference build. reference.cpp adds the
// conversions, and uses LOAD and STORE for each vector type.
#include <opencl-c-base.h>

size_t get_global_id(uint axis);
size_t get_global_size(uint axis);
size_t get_global_offset(uint axis);
size_t get_local_id(uint axis);
size_t get_local_size(uint axis);
size_t get_group_id(uint axis);
void barrier(uint flags);
#define mem_fence(flags)

#define min __builtin_elementwise_min
#define max __builtin_elementwise_max
#define clamp(x, low, high) min(max(x, low), high)
#define fabs __builtin_elementwise_abs
#define floor __builtin_elementwise_floor
#define sqrt __builtin_elementwise_sqrt
#define fma __builtin_elementwise_fma

#define ATOMIC(operation, pointer, value) __atomic_fetch_##operation(pointer, value, __ATOMIC_RELAXED)
#define atomic_add(...) ATOMIC(add, __VA_ARGS__)
#define atomic_sub(...) ATOMIC(sub, __VA_ARGS__)
#define atomic_min(...) ATOMIC(min, __VA_ARGS__)
#define atomic_max(...) ATOMIC(max, __VA_ARGS__)
#define atomic_and(...) ATOMIC(and, __VA_ARGS__)
#define atomic_or(...) ATOMIC(or, __VA_ARGS__)
#define atomic_xor(...) ATOMIC(xor, __VA_ARGS__)

static __int128 saturate(__int128 value, __int128 low, __int128 high) { return clamp(value, low, high); }

#define SATURATE(type, width, vector, low, high)                                                                       \
  ({                                                                                                                   \
    __auto_type given = vector;                                                                                        \
    type result;                                                                                                       \
    for (int lane = 0; lane < width; ++lane) result[lane] = saturate(given[lane], low, high);                          \
    result;                                                                                                            \
  })

#define LOAD(type, width)                                                                                              \
  static __attribute__((overloadable)) type##width vload##width(size_t offset, global const type *pointer) {           \
    type##width value = 0;                                                                                             \
    for (int i = 0; i < width; ++i) value[i] = pointer[offset * width + i];                                            \
    return value;                                                                                                      \
  }

#define STORE(type, width)                                                                                             \
  static __attribute__((overloadable)) void vstore##width(type##width value, size_t offset, global type *pointer) {    \
    for (int i = 0; i < width; ++i) pointer[offset * width + i] = value[i];                                            \
  }
