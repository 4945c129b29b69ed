// Work-items that wait for each other. A failure here is mostly a hang.
#include "harness/device.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

namespace weft::test {
namespace {

using testing::Each;
using testing::UnorderedElementsAreArray;

struct Lock {
  const char *name, *acquire, *release;
};

// `s` is a few words of zeros.
const Lock locks[] = {
    {"CompareAndSwap", "while (atomic_cmpxchg(s, 0, 1) != 0) {}", "atomic_xchg(s, 0);"},
    {"TestAndTestAndSet", "do while (*s) {} while (atomic_xchg(s, 1));", "*s = 0;"},
    {"Semaphore", "int old; do old = *s; while (old == 1 || atomic_cmpxchg(s, old, old + 1) != old);",
     "atomic_dec(s);"},
    {"Ticket", "int ticket = atomic_inc(s); while (s[1] != ticket) {}", "atomic_inc(s + 1);"},
    {"Sequence", "int n; do n = *s; while (n & 1 || atomic_cmpxchg(s, n, n + 1) != n);", "*s = n + 2;"},
    {"BackOff", "for (int n = 1; atomic_or(s, 1); n++) for (int i = 0; i < n % 4; i++) s[2];", "atomic_and(s, 0);"},
    {"TakenBack", "while (atomic_inc(s) != 0) atomic_dec(s);", "atomic_dec(s);"},
    {"TwoInEitherOrder",
     "for (int tries = 0;; s[3] = ++tries) { if (atomic_xchg(s + id % 2, 1)) continue; if (!atomic_xchg(s + 1 - id % "
     "2, 1)) break; atomic_xchg(s + id % 2, 0); }",
     "atomic_xchg(s, 0), atomic_xchg(s + 1, 0);"},
    {"Goto", "if (id & 1) goto test; wait: s[2]; test: if (atomic_xchg(s, 1)) goto wait;", "atomic_xchg(s, 0);"},
};

struct Locks : testing::TestWithParam<Lock>, Device {
  static constexpr int items = 192;

  /// `take` returns the next number, under the lock.
  cl::Program buildAround(const std::string &body, const std::string &options = "") const {
    return build(fmt::format(R"(
      int take(volatile global int *s, global int *count) {{
        int id = get_global_id(0);
        {}
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        int taken = (*count)++;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        {}
        return taken;
      }}
      kernel void test(volatile global int *s, global int *count, global int *out) {{ int id = get_global_id(0); {} }})",
                             GetParam().acquire, GetParam().release, body),
                 options);
  }

  Ints runOn(const cl::Program &program, const cl::NDRange &local, size_t results = items) const {
    Ints out(results);
    run(program, {items}, local, Ints(4), Ints(1), out);
    return out;
  }
};

TEST_P(Locks, GiveEachWorkItemATurnInGroupsOfAnySize) {
  cl::Program program = buildAround("out[id] = take(s, count);");
  for (const cl::NDRange &local : {cl::NullRange, cl::NDRange(1), cl::NDRange(6), cl::NDRange(64)})
    EXPECT_THAT(runOn(program, local), UnorderedElementsAreArray(countFrom(0, items)));
}

TEST_P(Locks, KeepPrivateValuesAndArraysAcrossLoopsAndBarriers) {
  Ints out = runOn(buildAround(R"(
    int taken[8], first = take(s, count);
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (int round = 0; round < 2 + out[id]; round++) taken[(id + round) % 8] = take(s, count);
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[id] = first, out[id + 192] = taken[id % 8], out[id + 384] = taken[(id + 1) % 8];)"),
                   {48}, 3 * items);
  std::ranges::sort(out);
  EXPECT_EQ(out, countFrom(0, 3 * items));
}

TEST_P(Locks, LeaveSubGroupsWhole) {
  Ints out = runOn(buildAround(R"(
    int sum = 0;
    for (int round = 0; round < 2; round++) {
      if ((id + round) % 3) take(s, count);
      sum += sub_group_non_uniform_reduce_add(1);
      if (id & 1) sum += sub_group_non_uniform_reduce_add(2);
    }
    out[id] = sum / (1 + (id & 1)) == 2 * get_sub_group_size() || get_sub_group_size() == 1;)",
                               "-cl-std=CL3.0"),
                   {64});
  EXPECT_THAT(out, Each(1));
}

INSTANTIATE_TEST_SUITE_P(Kinds, Locks, testing::ValuesIn(locks), [](const auto &info) { return info.param.name; });

struct Waits : testing::Test, Device {};

TEST_F(Waits, ForAHashSlotThatIsBeingFilled) {
  Ints slots(8);
  run(build(R"(kernel void test(volatile global int *slots) {
        int key = get_global_id(0) % 7 + 2, i = 0, seen;
        while ((seen = atomic_cmpxchg(slots + i, 0, 1)) != 0 && seen != key) if (seen != 1) i++;
        if (seen == 0) atomic_xchg(slots + i, key);
      })"),
      {1024}, {64}, slots);
  EXPECT_THAT(slots, UnorderedElementsAreArray({0, 2, 3, 4, 5, 6, 7, 8}));
}

TEST_F(Waits, ForALaterWorkItemOfTheGroup) {
  cl::Program program = build(R"(kernel void test(volatile global int *chain) {
    int id = get_global_id(0), next = 0;
    if (id % 96 != 95) while (!(next = chain[id + 1])) {}
    chain[id] = next + 1;
  })");
  Ints chain(288);
  run(program, {chain.size()}, {96}, chain);
  for (int id = 0; id < std::ssize(chain); id++) ASSERT_EQ(chain[id], 96 - id % 96) << id;
}

TEST_F(Waits, ForALockInLocalMemory) {
  Ints out(128);
  run(build(R"(kernel void test(global int *out) {
        local int lock, count;
        lock = count = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        while (atomic_xchg(&lock, 1)) {}
        mem_fence(CLK_LOCAL_MEM_FENCE);
        count++;
        mem_fence(CLK_LOCAL_MEM_FENCE);
        atomic_xchg(&lock, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0) + get_global_id(1) * 16] = count;
      })"),
      {16, 8}, {8, 8}, out);
  EXPECT_THAT(out, Each(64));
}

TEST_F(Waits, ForAnotherSubGroupInALoopThatVotes) {
  Ints flags(1), out(128);
  run(build(R"(kernel void test(volatile global int *flag, global int *out) {
        if (get_sub_group_id() == get_num_sub_groups() - 1) *flag = 7;
        int seen;
        do seen = sub_group_broadcast_first(*flag); while (!seen);
        out[get_global_id(0)] = sub_group_non_uniform_reduce_add(seen) / get_sub_group_size();
      })",
            "-cl-std=CL3.0"),
      {128}, {128}, flags, out);
  EXPECT_THAT(out, Each(7));
}

TEST_F(Waits, ForNobodyInALongWorkQueue) {
  Ints next(1), done(100'000);
  run(build(R"(kernel void test(global int *next, global int *done, int n) {
        for (int i; (i = atomic_inc(next)) < n;) done[i] += i + 1;
      })"),
      {40}, {20}, next, done, 100'000);
  EXPECT_EQ(done, countFrom(1, done.size()));
}

} // namespace
} // namespace weft::test
