// The operations that reductions and scans of TYPE apply. Each is a constant by the time that the library is built.
#pragma once

#include "types.h"

typedef enum { ADD, MUL, MIN, MAX, AND, OR, XOR } Operation;

// Partial results are at least as wide as what a shuffle moves, and are narrowed only once.
#if BITS(TYPE) >= 32
#define Partial TYPE
#elif IS_REAL(TYPE)
#define Partial float
#else
#define Partial int
#endif

#if IS_REAL(TYPE)
FOLDED Partial identity(Operation operation) {
  return operation == MIN ? INFINITY : operation == MAX ? -INFINITY : operation == MUL;
}

FOLDED Partial apply(Operation operation, Partial a, Partial b) {
  switch (operation) {
  case MIN: return __builtin_elementwise_minnum(a, b);
  case MAX: return __builtin_elementwise_maxnum(a, b);
  case MUL: return a * b;
  default: return a + b;
  }
}
#else
FOLDED Partial identity(Operation operation) {
  switch (operation) {
  case MIN: return GREATEST(TYPE);
  case MAX: return LEAST(TYPE);
  case AND: return (TYPE)-1;
  default: return operation == MUL;
  }
}

// Sums and products wrap: a partial result may overflow where the whole does not.
FOLDED Partial apply(Operation operation, Partial a, Partial b) {
  switch (operation) {
  case ADD: return (UNSIGNED(Partial))a + (UNSIGNED(Partial))b;
  case MUL: return (UNSIGNED(Partial))a * (UNSIGNED(Partial))b;
  case MIN: return __builtin_elementwise_min(a, b);
  case MAX: return __builtin_elementwise_max(a, b);
  case AND: return a & b;
  case OR: return a | b;
  case XOR: return a ^ b;
  }
}
#endif
