// The shuffles of cl_intel_subgroups, for TYPE and its vectors. SPIR-V from SYCL has more types than the extensions
// list.
#include "group/lanes.h"

FROM_LANE(TYPE)
FROM_LANE_FOR_VECTORS(TYPE)

// Both sources are shuffled before one is chosen, because a lane must not be idle while another reads from it.
#define SHUFFLES(size, Type)                                                                                           \
  COLLECTIVE JOIN(Type, size) intel_sub_group_shuffle(JOIN(Type, size) value, uint lane) {                             \
    return fromLane(value, lane);                                                                                      \
  }                                                                                                                    \
  COLLECTIVE JOIN(Type, size) intel_sub_group_shuffle_xor(JOIN(Type, size) value, uint mask) {                         \
    return fromLane(value, LANE ^ mask);                                                                               \
  }                                                                                                                    \
  COLLECTIVE JOIN(Type, size)                                                                                          \
      intel_sub_group_shuffle_down(JOIN(Type, size) current, JOIN(Type, size) next, uint delta) {                      \
    JOIN(Type, size) within = fromLane(current, LANE + delta), beyond = fromLane(next, LANE + delta);                  \
    return LANE + delta < WIDTH ? within : beyond;                                                                     \
  }                                                                                                                    \
  COLLECTIVE JOIN(Type, size)                                                                                          \
      intel_sub_group_shuffle_up(JOIN(Type, size) previous, JOIN(Type, size) current, uint delta) {                    \
    JOIN(Type, size) within = fromLane(current, LANE - delta), before = fromLane(previous, LANE - delta);              \
    return (int)(LANE - delta) >= 0 ? within : before;                                                                 \
  }
EACH_SIZE(SHUFFLES, TYPE)
