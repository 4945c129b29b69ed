// The sub-group functions that have no generic type: ids, barriers, votes and ballots.
#include "group/lanes.h"

BUILTIN uint get_max_sub_group_size(void) { return WIDTH; }

BUILTIN uint get_sub_group_id(void) { return __weft_sub_group_id(); }

BUILTIN uint get_sub_group_local_id(void) { return LANE; }

BUILTIN uint get_sub_group_size(void) {
  uint items = groupSize();
  return __weft_sub_group_id() == items / WIDTH && items % WIDTH != 0 ? items % WIDTH : WIDTH;
}

BUILTIN uint get_num_sub_groups(void) { return ((uint)groupSize() + WIDTH - 1) / WIDTH; }

BUILTIN uint get_enqueued_num_sub_groups(void) {
  uint items = __weft_enqueued_local_size(0) * __weft_enqueued_local_size(1) * __weft_enqueued_local_size(2);
  return (items + WIDTH - 1) / WIDTH;
}

COLLECTIVE void sub_group_barrier(cl_mem_fence_flags) { __weft_sub_group_barrier(); }

COLLECTIVE void sub_group_barrier(cl_mem_fence_flags, memory_scope scope) {
  if (reachesBeyondGroup(scope)) __atomic_thread_fence(memory_order_release);
  __weft_sub_group_barrier();
  if (reachesBeyondGroup(scope)) __atomic_thread_fence(memory_order_acquire);
}

FOLDED uint earlierLanes(void) { return (1U << LANE) - 1; }

FOLDED uint clusterLanes(uint size) { return firstLanes(size) << (LANE & -size); }

// Each of these tells whether the predicate holds for all, any or an odd number of the active ones among `lanes`.
FOLDED CONVERGENT int voteAnd(int predicate, uint lanes) { return (__weft_ballot(!predicate) & lanes) == 0; }
FOLDED CONVERGENT int voteOr(int predicate, uint lanes) { return (__weft_ballot(predicate) & lanes) != 0; }
FOLDED CONVERGENT int voteXor(int predicate, uint lanes) {
  return __builtin_popcount(__weft_ballot(predicate) & lanes) & 1;
}

#define VOTE(name, vote, lanes)                                                                                        \
  COLLECTIVE int name(int predicate) { return vote(predicate, lanes); }
VOTE(sub_group_all, voteAnd, UINT_MAX)
VOTE(sub_group_any, voteOr, UINT_MAX)
VOTE(sub_group_non_uniform_all, voteAnd, UINT_MAX)
VOTE(sub_group_non_uniform_any, voteOr, UINT_MAX)

#define LOGICAL(operation, vote)                                                                                       \
  VOTE(sub_group_non_uniform_reduce_##operation, vote, UINT_MAX)                                                       \
  VOTE(sub_group_non_uniform_scan_inclusive_##operation, vote, firstLanes(LANE + 1))                                   \
  VOTE(sub_group_non_uniform_scan_exclusive_##operation, vote, earlierLanes())                                         \
  COLLECTIVE int sub_group_clustered_reduce_##operation(int predicate, uint size) {                                    \
    return vote(predicate, clusterLanes(size));                                                                        \
  }
LOGICAL(logical_and, voteAnd)
LOGICAL(logical_or, voteOr)
LOGICAL(logical_xor, voteXor)

COLLECTIVE int sub_group_elect(void) { return LANE == lowestLane(activeLanes()); }

// No sub-group is wider than the first element of a ballot.
FOLDED uint4 asBallot(uint lanes) { return (uint4)(lanes, 0, 0, 0); }
FOLDED uint lanesIn(uint4 ballot) { return ballot.x & firstLanes(WIDTH); }

COLLECTIVE uint4 sub_group_ballot(int predicate) { return asBallot(__weft_ballot(predicate)); }

BUILTIN int sub_group_inverse_ballot(uint4 ballot) { return ballot.x >> LANE & 1; }
BUILTIN int sub_group_ballot_bit_extract(uint4 ballot, uint lane) { return ballot.x >> lane & 1; }
BUILTIN uint sub_group_ballot_bit_count(uint4 ballot) { return __builtin_popcount(lanesIn(ballot)); }
BUILTIN uint sub_group_ballot_inclusive_scan(uint4 ballot) {
  return __builtin_popcount(ballot.x & firstLanes(LANE + 1));
}
BUILTIN uint sub_group_ballot_exclusive_scan(uint4 ballot) { return __builtin_popcount(ballot.x & earlierLanes()); }
BUILTIN uint sub_group_ballot_find_lsb(uint4 ballot) { return lowestLane(lanesIn(ballot)); }
BUILTIN uint sub_group_ballot_find_msb(uint4 ballot) { return highestLane(lanesIn(ballot)); }

BUILTIN uint4 get_sub_group_eq_mask(void) { return asBallot(1U << LANE); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return asBallot(earlierLanes()); }
BUILTIN uint4 get_sub_group_le_mask(void) { return asBallot(firstLanes(LANE + 1)); }
BUILTIN uint4 get_sub_group_gt_mask(void) { return asBallot(firstLanes(WIDTH) & ~firstLanes(LANE + 1)); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return asBallot(firstLanes(WIDTH) & ~earlierLanes()); }
