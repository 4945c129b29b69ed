// What every file of built-in functions starts from.
//
// Clang declares a built-in only while no function of that name is in scope. So once a file defines one overload, it
// can call only the overloads that it has declared itself.
#pragma once

#include "primitives.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define BUILTIN __attribute__((overloadable))
/// A built-in that several work-items call together.
#define COLLECTIVE BUILTIN CONVERGENT
#define HELPER static inline __attribute__((overloadable, unused))
/// A helper that is inlined when the library is built, so that its constant arguments cost a program's build nothing.
#define FOLDED HELPER __attribute__((always_inline))

#define RARELY(condition) __builtin_expect((condition), false)

FOLDED size_t groupSize(void) { return __weft_local_size(0) * __weft_local_size(1) * __weft_local_size(2); }

FOLDED bool reachesBeyondGroup(memory_scope scope) {
  return scope == memory_scope_device || scope == memory_scope_all_devices;
}

/// Pastes after expanding: JOIN(TYPE, 4) is float4.
#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define JOIN_EXPANDED(a, b) a##b

/// define(size, ...) for each vector size.
#define EACH_VECTOR_SIZE(define, ...)                                                                                  \
  define(2, __VA_ARGS__) define(3, __VA_ARGS__) define(4, __VA_ARGS__) define(8, __VA_ARGS__) define(16, __VA_ARGS__)
/// Likewise, and first with an empty size for the scalar.
#define EACH_SIZE(define, ...) define(, __VA_ARGS__) EACH_VECTOR_SIZE(define, __VA_ARGS__)

/// The list f(s0, ...), f(s1, ...) and so on, for each element of a vector.
#define ELEMENTS(size, f, ...) JOIN(ELEMENTS_, size)(f, __VA_ARGS__)
#define ELEMENTS_2(f, ...) f(s0, __VA_ARGS__), f(s1, __VA_ARGS__)
#define ELEMENTS_3(f, ...) ELEMENTS_2(f, __VA_ARGS__), f(s2, __VA_ARGS__)
#define ELEMENTS_4(f, ...) ELEMENTS_3(f, __VA_ARGS__), f(s3, __VA_ARGS__)
#define ELEMENTS_8(f, ...)                                                                                             \
  ELEMENTS_4(f, __VA_ARGS__), f(s4, __VA_ARGS__), f(s5, __VA_ARGS__), f(s6, __VA_ARGS__), f(s7, __VA_ARGS__)
#define ELEMENTS_16(f, ...)                                                                                            \
  ELEMENTS_8(f, __VA_ARGS__), f(s8, __VA_ARGS__), f(s9, __VA_ARGS__), f(sa, __VA_ARGS__), f(sb, __VA_ARGS__),          \
      f(sc, __VA_ARGS__), f(sd, __VA_ARGS__), f(se, __VA_ARGS__), f(sf, __VA_ARGS__)

/// Define the vector overloads of a function from its scalar one, given the scalar result and parameter types.
#define SPREAD_1(Result, name, A) EACH_VECTOR_SIZE(SPREAD_1_AT, Result, name, A)
#define SPREAD_2(Result, name, A, B) EACH_VECTOR_SIZE(SPREAD_2_AT, Result, name, A, B)
#define SPREAD_3(Result, name, A, B, C) EACH_VECTOR_SIZE(SPREAD_3_AT, Result, name, A, B, C)

#define CALL_1(element, name) name(a.element)
#define CALL_2(element, name) name(a.element, b.element)
#define CALL_3(element, name) name(a.element, b.element, c.element)
#define SPREAD_1_AT(size, Result, name, A)                                                                             \
  BUILTIN JOIN(Result, size) name(JOIN(A, size) a) { return (JOIN(Result, size))(ELEMENTS(size, CALL_1, name)); }
#define SPREAD_2_AT(size, Result, name, A, B)                                                                          \
  BUILTIN JOIN(Result, size) name(JOIN(A, size) a, JOIN(B, size) b) {                                                  \
    return (JOIN(Result, size))(ELEMENTS(size, CALL_2, name));                                                         \
  }
#define SPREAD_3_AT(size, Result, name, A, B, C)                                                                       \
  BUILTIN JOIN(Result, size) name(JOIN(A, size) a, JOIN(B, size) b, JOIN(C, size) c) {                                 \
    return (JOIN(Result, size))(ELEMENTS(size, CALL_3, name));                                                         \
  }

/// Define the overloads that take a vector and then scalars, from those that take vectors only.
#define BROADCAST_LAST(Type, name) EACH_VECTOR_SIZE(BROADCAST_LAST_AT, Type, name)
#define BROADCAST_LAST_TWO(Type, name) EACH_VECTOR_SIZE(BROADCAST_LAST_TWO_AT, Type, name)

#define BROADCAST_LAST_AT(size, Type, name)                                                                            \
  BUILTIN JOIN(Type, size) name(JOIN(Type, size) a, Type b) { return name(a, (JOIN(Type, size))b); }
#define BROADCAST_LAST_TWO_AT(size, Type, name)                                                                        \
  BUILTIN JOIN(Type, size) name(JOIN(Type, size) a, Type b, Type c) {                                                  \
    return name(a, (JOIN(Type, size))b, (JOIN(Type, size))c);                                                          \
  }

/// define(space, ...) for each address space that a built-in may write through.
#define EACH_WRITABLE_SPACE(define, ...)                                                                               \
  define(global, __VA_ARGS__) define(local, __VA_ARGS__) define(private, __VA_ARGS__) define(generic, __VA_ARGS__)
#define EACH_SPACE(define, ...) EACH_WRITABLE_SPACE(define, __VA_ARGS__) define(constant, __VA_ARGS__)
