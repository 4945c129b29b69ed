// The functions of atomic_flag.
#include "atomic.h"

#define FLAG(space, ...)                                                                                               \
  BUILTIN bool atomic_flag_test_and_set_explicit(volatile space atomic_flag *flag, memory_order order) {               \
    return __atomic_exchange_n((space int *)flag, 1, order);                                                           \
  }                                                                                                                    \
  OTHER_FORMS(bool, atomic_flag_test_and_set, (volatile space atomic_flag * flag), (flag))                             \
  BUILTIN void atomic_flag_clear_explicit(volatile space atomic_flag *flag, memory_order order) {                      \
    __atomic_store_n((space int *)flag, 0, order);                                                                     \
  }                                                                                                                    \
  OTHER_FORMS(void, atomic_flag_clear, (volatile space atomic_flag * flag), (flag))
EACH_SHARED_SPACE(FLAG)
