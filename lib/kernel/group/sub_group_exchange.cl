// The functions that move a TYPE between the work-items of a sub-group.
#include "group/lanes.h"

FROM_LANE(TYPE)
FROM_LANE_FOR_VECTORS(TYPE)

COLLECTIVE TYPE sub_group_shuffle(TYPE value, uint lane) { return fromLane(value, lane); }
COLLECTIVE TYPE sub_group_shuffle_xor(TYPE value, uint mask) { return fromLane(value, LANE ^ mask); }
COLLECTIVE TYPE sub_group_shuffle_up(TYPE value, uint delta) { return fromLane(value, LANE - delta); }
COLLECTIVE TYPE sub_group_shuffle_down(TYPE value, uint delta) { return fromLane(value, LANE + delta); }
COLLECTIVE TYPE sub_group_rotate(TYPE value, int delta) { return fromLane(value, LANE + delta); }

COLLECTIVE TYPE sub_group_clustered_rotate(TYPE value, int delta, uint size) {
  return fromLane(value, (LANE & -size) | ((LANE + delta) & (size - 1)));
}

COLLECTIVE TYPE sub_group_broadcast_first(TYPE value) { return fromLane(value, lowestLane(activeLanes())); }

COLLECTIVE int sub_group_non_uniform_all_equal(TYPE value) {
  return __weft_ballot(value != sub_group_broadcast_first(value)) == 0;
}

#define BROADCAST(size, name)                                                                                          \
  COLLECTIVE VECTOR(size) name(VECTOR(size) value, uint lane) { return fromLane(value, lane); }
EACH_SIZE(BROADCAST, sub_group_broadcast)
EACH_SIZE(BROADCAST, sub_group_non_uniform_broadcast)
#if BITS(TYPE) < 32 && !IS_REAL(TYPE)
BROADCAST(, intel_sub_group_broadcast)
#endif
