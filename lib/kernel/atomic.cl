// The C11 atomic functions of TYPE. Clang makes a switch of an order that is not constant, which folds after inlining.
#include "atomic.h"
#include "types.h"

#define Bits UNSIGNED(TYPE)
#define OBJECT(space) volatile space JOIN(atomic_, TYPE) * object

#define ACCESS(space, ...)                                                                                             \
  BUILTIN void atomic_init(OBJECT(space), TYPE value) { *(space TYPE *)object = value; }                               \
  BUILTIN TYPE atomic_load_explicit(OBJECT(space), memory_order order) {                                               \
    return REINTERPRET(TYPE, __atomic_load_n((space Bits *)object, order));                                            \
  }                                                                                                                    \
  OTHER_FORMS(TYPE, atomic_load, (OBJECT(space)), (object))                                                            \
  BUILTIN void atomic_store_explicit(OBJECT(space), TYPE value, memory_order order) {                                  \
    __atomic_store_n((space Bits *)object, REINTERPRET(Bits, value), order);                                           \
  }                                                                                                                    \
  OTHER_FORMS(void, atomic_store, (OBJECT(space), TYPE value), (object, value))                                        \
  BUILTIN TYPE atomic_exchange_explicit(OBJECT(space), TYPE value, memory_order order) {                               \
    return REINTERPRET(TYPE, __atomic_exchange_n((space Bits *)object, REINTERPRET(Bits, value), order));              \
  }                                                                                                                    \
  OTHER_FORMS(TYPE, atomic_exchange, (OBJECT(space), TYPE value), (object, value))
EACH_SHARED_SPACE(ACCESS)

// Returns what the object held.
#define SWAP_IF_EQUAL(space, ...)                                                                                      \
  HELPER Bits swapIfEqual(OBJECT(space), Bits expected, Bits desired, memory_order success, memory_order failure) {    \
    __atomic_compare_exchange_n((space Bits *)object, &expected, desired, false, success, failure);                    \
    return expected;                                                                                                   \
  }
EACH_SHARED_SPACE(SWAP_IF_EQUAL)

// The weak form may fail spuriously but need not, so it is the strong one.
#define COMPARE_EXCHANGE(name, space, expectedSpace)                                                                   \
  BUILTIN bool name##_explicit(OBJECT(space), expectedSpace TYPE *expected, TYPE desired, memory_order success,        \
                               memory_order failure) {                                                                 \
    Bits wanted = REINTERPRET(Bits, *expected);                                                                        \
    Bits found = swapIfEqual(object, wanted, REINTERPRET(Bits, desired), success, failure);                            \
    if (found != wanted) *expected = REINTERPRET(TYPE, found);                                                         \
    return found == wanted;                                                                                            \
  }                                                                                                                    \
  BUILTIN bool name##_explicit(OBJECT(space), expectedSpace TYPE *expected, TYPE desired, memory_order success,        \
                               memory_order failure, memory_scope) {                                                   \
    return name##_explicit(object, expected, desired, success, failure);                                               \
  }                                                                                                                    \
  BUILTIN bool name(OBJECT(space), expectedSpace TYPE *expected, TYPE desired) {                                       \
    return name##_explicit(object, expected, desired, memory_order_seq_cst, memory_order_seq_cst);                     \
  }
#define COMPARE_EXCHANGES(space, expectedSpace)                                                                        \
  COMPARE_EXCHANGE(atomic_compare_exchange_strong, space, expectedSpace)                                               \
  COMPARE_EXCHANGE(atomic_compare_exchange_weak, space, expectedSpace)
COMPARE_EXCHANGES(global, global)
COMPARE_EXCHANGES(global, local)
COMPARE_EXCHANGES(global, private)
COMPARE_EXCHANGES(local, global)
COMPARE_EXCHANGES(local, local)
COMPARE_EXCHANGES(local, private)
COMPARE_EXCHANGES(generic, generic)

#define FETCH(space, name, Operand)                                                                                    \
  BUILTIN TYPE name##_explicit(OBJECT(space), Operand operand, memory_order order) {                                   \
    return __##name((space TYPE *)object, (TYPE)operand, order);                                                       \
  }                                                                                                                    \
  OTHER_FORMS(TYPE, name, (OBJECT(space), Operand operand), (object, operand))

EACH_SHARED_SPACE(FETCH, atomic_fetch_add, TYPE)
EACH_SHARED_SPACE(FETCH, atomic_fetch_sub, TYPE)
EACH_SHARED_SPACE(FETCH, atomic_fetch_min, TYPE)
EACH_SHARED_SPACE(FETCH, atomic_fetch_max, TYPE)

#if !IS_REAL(TYPE)
EACH_SHARED_SPACE(FETCH, atomic_fetch_and, TYPE)
EACH_SHARED_SPACE(FETCH, atomic_fetch_or, TYPE)
EACH_SHARED_SPACE(FETCH, atomic_fetch_xor, TYPE)
#endif

#if DIGITS(TYPE) == 64
// atomic_uintptr_t is atomic_ulong.
EACH_SHARED_SPACE(FETCH, atomic_fetch_add, ptrdiff_t)
EACH_SHARED_SPACE(FETCH, atomic_fetch_sub, ptrdiff_t)
#endif
