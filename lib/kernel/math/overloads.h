// The overloads that only math functions have: pointers for a second result, and an int beside a vector.
#pragma once

#include "builtin.h"

/// The overloads of name(vector, int), from those that take a vector of int.
#define BROADCAST_INT(Type, name) EACH_VECTOR_SIZE(BROADCAST_INT_AT, Type, name)
#define BROADCAST_INT_AT(size, Type, name)                                                                             \
  BUILTIN JOIN(Type, size) name(JOIN(Type, size) a, int n) { return name(a, (JOIN(int, size))n); }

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
