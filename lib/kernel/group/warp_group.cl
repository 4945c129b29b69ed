// The work-group scans and reductions of TYPE for a GPU, whose compiler calls these in place of those of work_group.cl.
// Each sub-group combines its own values, and the first then scans their totals. So a group must have no more
// sub-groups than one has lanes.
#include "group/lanes.h"
#include "group/operation.h"

#define SLOTS ((global TYPE *)__weft_group_exchange())
#define WARP __weft_sub_group_id()

// `total` is that of the sub-group, in its last lane. The result is the total of the first `count` sub-groups.
#define TOTAL_OF_FIRST(name, operation)                                                                                \
  FOLDED CONVERGENT TYPE name##OfFirst(uint count, TYPE total) {                                                       \
    if (LANE == get_sub_group_size() - 1) SLOTS[WARP] = total;                                                         \
    __weft_barrier();                                                                                                  \
    if (WARP == 0)                                                                                                     \
      SLOTS[LANE] = sub_group_scan_inclusive_##name(LANE < get_num_sub_groups() ? SLOTS[LANE] : identity(operation));  \
    __weft_barrier();                                                                                                  \
    TYPE result = count ? SLOTS[count - 1] : identity(operation);                                                      \
    __weft_barrier();                                                                                                  \
    return result;                                                                                                     \
  }

#define ARITHMETIC(name, operation)                                                                                    \
  TOTAL_OF_FIRST(name, operation)                                                                                      \
  COLLECTIVE TYPE warp_group_reduce_##name(TYPE value) {                                                               \
    return name##OfFirst(get_num_sub_groups(), sub_group_reduce_##name(value));                                        \
  }                                                                                                                    \
  COLLECTIVE TYPE warp_group_scan_inclusive_##name(TYPE value) {                                                       \
    TYPE own = sub_group_scan_inclusive_##name(value), before = name##OfFirst(WARP, own);                              \
    return WARP == 0 ? own : apply(operation, before, own);                                                            \
  }                                                                                                                    \
  COLLECTIVE TYPE warp_group_scan_exclusive_##name(TYPE value) {                                                       \
    TYPE own = sub_group_scan_exclusive_##name(value), before = name##OfFirst(WARP, apply(operation, own, value));     \
    return WARP == 0 ? own : apply(operation, before, own);                                                            \
  }
ARITHMETIC(add, ADD)
ARITHMETIC(min, MIN)
ARITHMETIC(max, MAX)
