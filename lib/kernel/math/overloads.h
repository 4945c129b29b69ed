// The overloads that only math functions have: pointers for a second result, and scalars among vectors.
#pragma once

#include "builtin.h"

/// The overloads of name(vector, scalar), from that of two scalars.
#define SPREAD_WITH_SCALAR(Type, name, Scalar) EACH_VECTOR_SIZE(SPREAD_WITH_SCALAR_AT, Type, name, Scalar)
#define CALL_WITH_SCALAR(element, name) name(a.element, b)
#define SPREAD_WITH_SCALAR_AT(size, Type, name, Scalar)                                                                \
  BUILTIN JOIN(Type, size) name(JOIN(Type, size) a, Scalar b) {                                                        \
    return (JOIN(Type, size))(ELEMENTS(size, CALL_WITH_SCALAR, name));                                                 \
  }

/// All overloads of name(a, Second *) or name(a, b, Second *), from the scalar one that takes a private pointer.
#define SPREAD_POINTER_1(Type, name, Second) SPREAD_POINTER(1, Type, name, Second)
#define SPREAD_POINTER_2(Type, name, Second) SPREAD_POINTER(2, Type, name, Second)

#define PARAMETERS_1(Type) Type a
#define PARAMETERS_2(Type) Type a, Type b
#define ARGUMENTS_1(selector) a selector
#define ARGUMENTS_2(selector) a selector, b selector

#define SPREAD_POINTER(count, Type, name, Second)                                                                      \
  THROUGH_OTHER_SPACES(count, Type, name, Second) EACH_VECTOR_SIZE(SPREAD_POINTER_AT, count, Type, name, Second)

#define CALL_WITH_POINTER(element, count, name)                                                                        \
  result.element = name(ARGUMENTS_##count(.element), &part), second->element = part
#define SPREAD_POINTER_AT(size, count, Type, name, Second)                                                             \
  BUILTIN JOIN(Type, size) name(PARAMETERS_##count(JOIN(Type, size)), private JOIN(Second, size) * second) {           \
    JOIN(Type, size) result = 0;                                                                                       \
    Second part;                                                                                                       \
    ELEMENTS(size, CALL_WITH_POINTER, count, name);                                                                    \
    return result;                                                                                                     \
  }                                                                                                                    \
  THROUGH_OTHER_SPACES(count, JOIN(Type, size), name, JOIN(Second, size))

#define THROUGH_OTHER_SPACES(...)                                                                                      \
  THROUGH_SPACE(global, __VA_ARGS__) THROUGH_SPACE(local, __VA_ARGS__) THROUGH_SPACE(generic, __VA_ARGS__)
#define THROUGH_SPACE(space, count, Type, name, Second)                                                                \
  BUILTIN Type name(PARAMETERS_##count(Type), space Second *second) {                                                  \
    Second value = 0;                                                                                                  \
    Type result = name(ARGUMENTS_##count(), &value);                                                                   \
    *second = value;                                                                                                   \
    return result;                                                                                                     \
  }
