// The built-in functions that generated kernels use, for their reference build. reference.cpp adds the conversions.
#include <opencl-c-base.h>

size_t get_global_id(uint axis);
size_t get_global_size(uint axis);
size_t get_global_offset(uint axis);
size_t get_local_id(uint axis);
size_t get_local_size(uint axis);
size_t get_group_id(uint axis);
void barrier(uint flags);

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

#define LOAD(type, width)                                                                                              \
  static __attribute__((overloadable)) type##width vload##width(size_t offset, global const type *pointer) {           \
    type##width value = 0;                                                                                             \
    for (int i = 0; i < width; ++i) value[i] = pointer[offset * width + i];                                            \
    return value;                                                                                                      \
  }

#define LOADS_AND_STORE(type)                                                                                          \
  LOAD(type, 2)                                                                                                        \
  LOAD(type, 3)                                                                                                        \
  LOAD(type, 4) LOAD(type, 8) LOAD(type, 16) static __attribute__((overloadable)) void vstore3(                        \
      type##3 value, size_t offset, global type *pointer) {                                                            \
    for (int i = 0; i < 3; ++i) pointer[offset * 3 + i] = value[i];                                                    \
  }

LOADS_AND_STORE(char)
LOADS_AND_STORE(uchar)
LOADS_AND_STORE(short)
LOADS_AND_STORE(ushort)
LOADS_AND_STORE(int)
LOADS_AND_STORE(uint)
LOADS_AND_STORE(long)
LOADS_AND_STORE(ulong)
LOADS_AND_STORE(float)
LOADS_AND_STORE(double)
