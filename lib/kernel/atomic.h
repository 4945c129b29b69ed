// What the atomic functions share.
//
// All have the widest scope, which serves for every narrower one. They drop `volatile`, which in their signatures only
// lets a caller pass either kind of pointer, and would forbid the compiler to combine the work-items' operations.
#pragma once

#include "builtin.h"

/// define(space, ...) for each address space that an atomic object can be in.
#define EACH_SHARED_SPACE(define, ...)                                                                                 \
  define(global, __VA_ARGS__) define(local, __VA_ARGS__) define(generic, __VA_ARGS__)

#define UNWRAP(...) __VA_ARGS__

/// Given `name_explicit(parameters, memory_order)`, defines the form that also takes a scope and the one that takes
/// neither. `parameters` and `arguments` are lists in parentheses.
#define OTHER_FORMS(Result, name, parameters, arguments)                                                               \
  BUILTIN Result name##_explicit(UNWRAP parameters, memory_order order, memory_scope) {                                \
    return name##_explicit(UNWRAP arguments, order);                                                                   \
  }                                                                                                                    \
  BUILTIN Result name(UNWRAP parameters) { return name##_explicit(UNWRAP arguments, memory_order_seq_cst); }
