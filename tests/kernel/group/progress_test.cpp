// Independent forward progress: the sub-groups of one group wait for each other. A failure here is mostly a hang.
#include "harness/device.h"
#include "kernel/group/sub_group_size.h"

#include <gmock/gmock.h>

namespace weft::test {
namespace {

using testing::Each;

struct SubGroupProgress : testing::TestWithParam<unsigned>, Device {
  /// Each work-item returns whether all was well. `shared` is zeros in global memory and `near` in local memory, and
  /// both belong to the group. Its last sub-group is partial.
  void expectToFinish(const std::string &body) const {
    size_t items = 4 * subGroupSize(*this, GetParam()) - 1, groups = 3;
    Ints out(groups * items);
    run(build(R"(
          #define LOAD(p) atomic_load_explicit(p, memory_order_acquire, memory_scope_work_group)
          #define STORE(p, x) atomic_store_explicit(p, x, memory_order_release, memory_scope_work_group)
          #define ADD(p, x) atomic_fetch_add_explicit(p, x, memory_order_acq_rel, memory_scope_work_group)
          #define SWAP(p, x) atomic_exchange_explicit(p, x, memory_order_acq_rel, memory_scope_work_group)
          bool work(global atomic_int *shared, local atomic_int *near, local int *plain) {
            int id = get_sub_group_id(), count = get_num_sub_groups();
            int lane = get_sub_group_local_id(), size = get_sub_group_size();)" +
                  body + "}" + sizeAttribute(GetParam()) + R"(
          kernel void test(global atomic_int *shared, global int *out) {
            local atomic_int near[4];
            local int plain[128];
            if (get_local_id(0) == 0) for (int i = 0; i < 4; i++) atomic_init(near + i, plain[i] = 0);
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0)] = work(shared + 4 * get_group_id(0), near, plain);
          })",
              "-cl-std=CL3.0"),
        out.size(), items, Ints(4 * groups), out);
    EXPECT_THAT(out, Each(1));
  }
};

TEST_P(SubGroupProgress, TheyTakeTurnsFromLastToFirst) {
  expectToFinish(R"(
    int sum = 0;
    for (int round = 0; round < 5; round++) {
      int turn = round * count + count - 1 - id;
      if (lane == 0) while (LOAD(shared) != turn) {}
      sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
      sum += sub_group_reduce_add(LOAD(shared) == turn);
      sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
      if (lane == size - 1) STORE(shared, turn + 1);
    }
    return sum == 5 * size;)");
}

TEST_P(SubGroupProgress, TheyWaitInALoopWithSubGroupFunctionsAndBarriers) {
  expectToFinish(R"(
    int seen, rounds = 0, mine = lane;
    do {
      seen = sub_group_broadcast(lane == 0 ? LOAD(near) : -1, 0);
      sub_group_barrier(CLK_LOCAL_MEM_FENCE);
      mine = intel_sub_group_shuffle(mine, (lane + 1) % size);
      rounds++;
    } while (sub_group_any(seen != count - 1 - id));
    if (lane == 0) ADD(near, 1);
    return sub_group_all(mine == (lane + rounds) % size);)");
}

TEST_P(SubGroupProgress, OneHoldsALockAcrossSubGroupFunctions) {
  expectToFinish(R"(
    if (lane == 0) ADD(near + 1, 1);
    for (int round = 0; round < 3; round++) {
      while (sub_group_broadcast(lane == 0 ? SWAP(near, 1) : 0, 0)) {}
      // The first to get the lock keeps it until all have started.
      if (lane == 0) while (LOAD(near + 1) < count) {}
      sub_group_barrier(CLK_LOCAL_MEM_FENCE);
      int total = plain[0] + sub_group_reduce_add(1);
      sub_group_barrier(CLK_LOCAL_MEM_FENCE);
      if (lane == 0) plain[0] = total, STORE(near, 0);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return plain[0] == 3 * get_local_size(0);)");
}

TEST_P(SubGroupProgress, TheyMeetAtABarrierOfTheirOwnMaking) {
  expectToFinish(R"(
    bool isRight = true;
    int me = get_local_id(0), opposite = get_local_size(0) - 1 - me;
    for (int phase = 1; phase <= 6; phase++) {
      if (phase % 2) plain[me] = phase * me; else isRight &= plain[opposite] == (phase - 1) * opposite;
      sub_group_barrier(CLK_LOCAL_MEM_FENCE);
      if (sub_group_elect()) ADD(near, 1);
      while (LOAD(near) < phase * count) {}
    }
    return isRight;)");
}

TEST_P(SubGroupProgress, TheyWaitBetweenTheBarriersOfALoop) {
  expectToFinish(R"(
    int sum = 0;
    for (int round = 1; LOAD(shared + 1) < 4; round++) {
      barrier(CLK_GLOBAL_MEM_FENCE);
      if (id == round % count && lane == 0) STORE(shared, round);
      while (!sub_group_all(LOAD(shared) == round)) {}
      sum += sub_group_scan_inclusive_add(round);
      if (get_local_id(0) == 0) ADD(shared + 1, 1);
      barrier(CLK_GLOBAL_MEM_FENCE);
    }
    return sum == 10 * (lane + 1);)");
}

TEST_P(SubGroupProgress, ABusyOneDoesNotStarveTheOneThatStopsIt) {
  expectToFinish(R"(
    if (id == count - 1) {
      while (sub_group_any(LOAD(shared) == 0)) {}
      STORE(shared + 1, 1);
      return true;
    }
    int rounds = 0, sum = 0;
    for (; !sub_group_any(LOAD(shared + 1)); rounds++) sum += sub_group_reduce_add(ADD(shared, 1) >= 0);
    return sum == rounds * size;)");
}

INSTANTIATE_FOR_SUB_GROUP_SIZES(SubGroupProgress);

} // namespace
} // namespace weft::test
