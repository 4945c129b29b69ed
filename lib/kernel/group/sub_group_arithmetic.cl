// Reductions and scans of TYPE over the active work-items of a sub-group.
#include "group/lanes.h"
#include "group/operation.h"

FROM_LANE(Partial)

typedef enum { TOTAL, INCLUSIVE, EXCLUSIVE } Result;

/// A butterfly, of one shuffle for each doubling up to `clusterSize`. Before a step, every active lane has the total of
/// its aligned block of `size` lanes, so any active lane of the neighbouring block can tell that block's. An idle lane
/// is never asked: it computes nothing.
FOLDED CONVERGENT Partial butterfly(Operation operation, Result result, Partial value, uint clusterSize, bool isFull,
                                    uint active) {
  Partial total = value, prefix = result == INCLUSIVE ? value : identity(operation);
#pragma unroll
  for (uint size = 1; size < WIDTH; size *= 2) {
    uint neighbours = active & firstLanes(size) << ((LANE ^ size) & -size);
    Partial theirs = fromLane(total, isFull ? LANE ^ size : highestLane(neighbours));
    bool counts = (isFull || neighbours != 0) && size < clusterSize;
    prefix = counts && (LANE & size) != 0 ? apply(operation, theirs, prefix) : prefix;
    total = counts ? apply(operation, theirs, total) : total;
  }
  return result == TOTAL ? total : prefix;
}

/// With all lanes active the shuffles are fixed ones. Where the vectoriser knows that they are, the test folds away.
FOLDED CONVERGENT Partial combine(Operation operation, Result result, Partial value, uint clusterSize) {
  uint active = activeLanes();
  if (active == firstLanes(WIDTH)) return butterfly(operation, result, value, clusterSize, true, active);
  return butterfly(operation, result, value, clusterSize, false, active);
}

// Every lane has the total already. Taking it from one tells the vectoriser that it is the same in all.
#define NON_UNIFORM(name, operation)                                                                                   \
  COLLECTIVE TYPE sub_group_clustered_reduce_##name(TYPE value, uint size) {                                           \
    return combine(operation, TOTAL, value, size);                                                                     \
  }                                                                                                                    \
  COLLECTIVE TYPE sub_group_non_uniform_reduce_##name(TYPE value) {                                                    \
    return fromLane(combine(operation, TOTAL, value, WIDTH), lowestLane(activeLanes()));                               \
  }                                                                                                                    \
  COLLECTIVE TYPE sub_group_non_uniform_scan_inclusive_##name(TYPE value) {                                            \
    return combine(operation, INCLUSIVE, value, WIDTH);                                                                \
  }                                                                                                                    \
  COLLECTIVE TYPE sub_group_non_uniform_scan_exclusive_##name(TYPE value) {                                            \
    return combine(operation, EXCLUSIVE, value, WIDTH);                                                                \
  }

// The functions that the whole sub-group must call are no simpler, since a group's last sub-group has idle lanes.
#define ALIAS(prefix, name)                                                                                            \
  COLLECTIVE TYPE prefix##name(TYPE value) { return sub_group_non_uniform_##name(value); }
#if BITS(TYPE) < 32 && !IS_REAL(TYPE)
#define SAME_AS_NON_UNIFORM(name) ALIAS(sub_group_, name) ALIAS(intel_sub_group_, name)
#else
#define SAME_AS_NON_UNIFORM(name) ALIAS(sub_group_, name)
#endif
#define BOTH(name, operation)                                                                                          \
  NON_UNIFORM(name, operation)                                                                                         \
  SAME_AS_NON_UNIFORM(reduce_##name)                                                                                   \
  SAME_AS_NON_UNIFORM(scan_inclusive_##name)                                                                           \
  SAME_AS_NON_UNIFORM(scan_exclusive_##name)

BOTH(add, ADD)
BOTH(min, MIN)
BOTH(max, MAX)
NON_UNIFORM(mul, MUL)
#if !IS_REAL(TYPE)
NON_UNIFORM(and, AND)
NON_UNIFORM(or, OR)
NON_UNIFORM(xor, XOR)
#endif
