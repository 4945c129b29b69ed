// OpenCL 1.x's atomic functions of TYPE, which order nothing but the object itself.
#include "atomic.h"
#include "types.h"

#define Bits UNSIGNED(TYPE)

#define EXCHANGE(space, prefix)                                                                                        \
  BUILTIN TYPE prefix##xchg(volatile space TYPE *p, TYPE value) {                                                      \
    return REINTERPRET(TYPE, __atomic_exchange_n((space Bits *)p, REINTERPRET(Bits, value), memory_order_relaxed));    \
  }
#define FETCH(space, prefix, operation)                                                                                \
  BUILTIN TYPE prefix##operation(volatile space TYPE *p, TYPE value) {                                                 \
    return __atomic_fetch_##operation((space TYPE *)p, value, memory_order_relaxed);                                   \
  }
#define ARITHMETIC(space, prefix)                                                                                      \
  FETCH(space, prefix, add)                                                                                            \
  FETCH(space, prefix, sub)                                                                                            \
  FETCH(space, prefix, and)                                                                                            \
  FETCH(space, prefix, or)                                                                                             \
  FETCH(space, prefix, xor)                                                                                            \
  FETCH(space, prefix, min)                                                                                            \
  FETCH(space, prefix, max)                                                                                            \
  BUILTIN TYPE prefix##inc(volatile space TYPE *p) { return prefix##add(p, (TYPE)1); }                                 \
  BUILTIN TYPE prefix##dec(volatile space TYPE *p) { return prefix##sub(p, (TYPE)1); }                                 \
  BUILTIN TYPE prefix##cmpxchg(volatile space TYPE *p, TYPE expected, TYPE value) {                                    \
    __atomic_compare_exchange_n((space TYPE *)p, &expected, value, false, memory_order_relaxed, memory_order_relaxed); \
    return expected;                                                                                                   \
  }

// The core functions, atomic_*, are 32-bit. The extensions' atom_* are for integers.
#if BITS(TYPE) == 32
EACH_SHARED_SPACE(EXCHANGE, atomic_)
#endif
#if BITS(TYPE) == 32 && !IS_REAL(TYPE)
EACH_SHARED_SPACE(ARITHMETIC, atomic_)
#endif
#if !IS_REAL(TYPE)
EACH_SHARED_SPACE(EXCHANGE, atom_)
EACH_SHARED_SPACE(ARITHMETIC, atom_)
#endif
