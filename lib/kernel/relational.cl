// Relational functions of TYPE.
#include "types.h"

#define MASK(size) JOIN(SIGNED(TYPE), size)

// By element, because Clang makes bitwise operations of the vector operator.
FOLDED TYPE bySign(TYPE a, TYPE b, SIGNED(TYPE) c) { return c < 0 ? b : a; }

#define VECTOR_SELECT(size, Condition)                                                                                 \
  BUILTIN VECTOR(size) select(VECTOR(size) a, VECTOR(size) b, JOIN(Condition, size) c) {                               \
    return (VECTOR(size))(ELEMENTS(size, CALL_3, bySign));                                                             \
  }
#define SELECT(Condition)                                                                                              \
  BUILTIN TYPE select(TYPE a, TYPE b, Condition c) { return c ? b : a; }                                               \
  EACH_VECTOR_SIZE(VECTOR_SELECT, Condition)
SELECT(SIGNED(TYPE))
SELECT(UNSIGNED(TYPE))

#define BIT_SELECT(size, ...)                                                                                          \
  BUILTIN VECTOR(size) bitselect(VECTOR(size) a, VECTOR(size) b, VECTOR(size) c) {                                     \
    MASK(size) mask = REINTERPRET(MASK(size), c);                                                                      \
    MASK(size) bits = (REINTERPRET(MASK(size), a) & ~mask) | (REINTERPRET(MASK(size), b) & mask);                      \
    return REINTERPRET(VECTOR(size), bits);                                                                            \
  }
EACH_SIZE(BIT_SELECT)

#if IS_REAL(TYPE)

#if BITS(TYPE) == 16
#define LEAST_NORMAL HALF_MIN
#elif BITS(TYPE) == 32
#define LEAST_NORMAL FLT_MIN
#else
#define LEAST_NORMAL DBL_MIN
#endif

// The operators already give what these functions must: an int 1 for scalars, and elements of -1 for vectors.
#define TRUTH(size) __typeof__((VECTOR(size))0 == 0)
#define MAGNITUDE __builtin_elementwise_abs

#define CLASSIFY(size, name, result)                                                                                   \
  BUILTIN TRUTH(size) name(VECTOR(size) x) { return result; }
#define COMPARE(size, name, result)                                                                                    \
  BUILTIN TRUTH(size) name(VECTOR(size) x, VECTOR(size) y) { return result; }
#define SIGN_BIT(size, ...) CLASSIFY(size, signbit, REINTERPRET(MASK(size), x) < (SIGNED(TYPE))0)

EACH_SIZE(CLASSIFY, isnan, x != x)
EACH_SIZE(CLASSIFY, isinf, MAGNITUDE(x) == (TYPE)INFINITY)
EACH_SIZE(CLASSIFY, isfinite, MAGNITUDE(x) < (TYPE)INFINITY)
EACH_SIZE(CLASSIFY, isnormal, (MAGNITUDE(x) >= LEAST_NORMAL) & (MAGNITUDE(x) < (TYPE)INFINITY))
EACH_SIZE(SIGN_BIT)
EACH_SIZE(COMPARE, isequal, x == y)
EACH_SIZE(COMPARE, isnotequal, x != y)
EACH_SIZE(COMPARE, isgreater, x > y)
EACH_SIZE(COMPARE, isgreaterequal, x >= y)
EACH_SIZE(COMPARE, isless, x < y)
EACH_SIZE(COMPARE, islessequal, x <= y)
EACH_SIZE(COMPARE, islessgreater, (x < y) | (x > y))
EACH_SIZE(COMPARE, isordered, (x == x) & (y == y))
EACH_SIZE(COMPARE, isunordered, (x != x) | (y != y))

#elif IS_SIGNED(TYPE)

BUILTIN int any(TYPE x) { return x < 0; }

BUILTIN int all(TYPE x) { return x < 0; }

#define ACCUMULATE(element, assignment) bits assignment x.element
#define REDUCE(size, name, assignment)                                                                                 \
  BUILTIN int name(VECTOR(size) x) {                                                                                   \
    TYPE bits = x.s0;                                                                                                  \
    ELEMENTS(size, ACCUMULATE, assignment);                                                                            \
    return bits < 0;                                                                                                   \
  }
EACH_VECTOR_SIZE(REDUCE, any, |=)
EACH_VECTOR_SIZE(REDUCE, all, &=)

#endif
