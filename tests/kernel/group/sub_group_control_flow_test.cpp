// Sub-group functions among what makes them hard to vectorise: odd groups, branches, loops and barriers.
#include "kernel/group/sub_group_size.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <random>
#include <span>

namespace weft::test {
namespace {

using testing::HasSubstr;

/// Some of a group's values, which a reference replaces with its results.
using Values = std::span<int>;

int sum(Values values) { return std::reduce(values.begin(), values.end()); }

class SubGroupKernel : public testing::TestWithParam<unsigned>, protected Device {
protected:
  cl::Program buildKernel(const std::string &body, const std::string &parameters = "global int *data") const {
    return build("int sumOfCallers(int x) { return sub_group_non_uniform_reduce_add(x); }" + sizeAttribute(GetParam()) +
                     "kernel void test(" + parameters + ") {" + body + "}",
                 "-cl-std=CL3.0");
  }

  std::vector<Values> subGroupsOf(Values group) const {
    std::vector<Values> all;
    for (size_t first = 0; first < group.size(); first += width)
      all.push_back(group.subspan(first, std::min<size_t>(width, group.size() - first)));
    return all;
  }

  /// `body` changes `x`, which starts below 100. It runs in groups of whole sub-groups, in groups that end with a
  /// partial one, and in a range whose last group is smaller.
  void checkGroups(const std::string &body, const std::function<void(Values)> &reference) const {
    cl::Program program = buildKernel("uint lane = get_sub_group_local_id(); int x = data[get_global_id(0)];" + body +
                                      "data[get_global_id(0)] = x;");
    for (auto [global, local] : {std::pair<size_t, size_t>{192, 64}, {150, 75}, {165, 64}}) {
      std::vector<int> data(global);
      std::mt19937 generator(global);
      for (int &value : data) value = int(generator() % 100);
      std::vector<int> expected = data;
      for (size_t first = 0; first < global; first += local)
        reference(Values(expected).subspan(first, std::min(local, global - first)));
      run(program, global, local, data);
      EXPECT_EQ(data, expected) << global << " work-items in groups of " << local;
    }
  }

  void checkSubGroups(const std::string &body, const std::function<void(Values)> &reference) const {
    checkGroups(body, [&](Values group) { std::ranges::for_each(subGroupsOf(group), reference); });
  }

  const unsigned width = subGroupSize(*this, GetParam());
};

TEST_P(SubGroupKernel, IdsFollowTheLinearLocalId) {
  cl::Program program = buildKernel(R"(
    vstore8((int8)(get_local_linear_id(), get_local_size(0) * get_local_size(1) * get_local_size(2), get_sub_group_id(),
                   get_sub_group_local_id(), get_sub_group_size(), get_max_sub_group_size(), get_num_sub_groups(),
                   get_enqueued_num_sub_groups()), get_global_linear_id(), data);)");
  using Range = cl::NDRange;
  for (auto [global, local] : {std::pair{Range(64, 4, 2), Range(32, 2, 2)},
                               {Range(10, 6, 6), Range(5, 3, 3)},
                               {Range(40, 5, 3), Range(32, 3, 2)},
                               {Range(2, 1, 1), Range(1, 1, 1)}}) {
    std::vector<std::array<unsigned, 8>> results(global[0] * global[1] * global[2]);
    run(program, global, local, results);
    for (const auto &result : results) {
      unsigned id = result[0], items = result[1], enqueued = local[0] * local[1] * local[2];
      ASSERT_THAT(result, testing::ElementsAre(id, testing::Gt(id), id / width, id % width,
                                               std::min(width, items - id / width * width), width,
                                               (items + width - 1) / width, (enqueued + width - 1) / width));
    }
  }
}

TEST_P(SubGroupKernel, SubGroupsRunOnIntoOtherRows) {
  cl::Program program =
      buildKernel("data[get_local_linear_id()] = sub_group_scan_inclusive_add((int)get_local_id(1));");
  for (int columns : {1, 6, 32}) {
    std::vector<int> results(columns * 7), expected;
    for (int id = 0; id < columns * 7; ++id) expected.push_back(id / columns + (id % width ? expected.back() : 0));
    run(program, cl::NDRange(columns, 7), cl::NDRange(columns, 7), results);
    EXPECT_EQ(results, expected);
  }
}

TEST_P(SubGroupKernel, SameCallOnBothSidesOfABranchSeesEachSideAlone) {
  checkSubGroups(R"(
    int all = sub_group_non_uniform_reduce_add(1);
    if (x & 1) x = sub_group_non_uniform_reduce_add(1); else x = sub_group_non_uniform_reduce_add(1);
    x += 100 * all + 10000 * sub_group_non_uniform_reduce_add(1);)",
                 [](Values values) {
                   int all = int(values.size()), odd = int(std::ranges::count_if(values, [](int x) { return x & 1; }));
                   for (int &x : values) x = (x & 1 ? odd : all - odd) + 10100 * all;
                 });
}

TEST_P(SubGroupKernel, WorkItemsThatHaveReturnedTakeNoPart) {
  checkSubGroups("if (x < 40) return; x = sub_group_non_uniform_scan_exclusive_add(x);", [](Values values) {
    int total = 0;
    for (int &x : values)
      if (x >= 40) x = std::exchange(total, total + x);
  });
}

TEST_P(SubGroupKernel, EachRoundOfALoopSeesTheWorkItemsThatAreLeft) {
  checkSubGroups(R"(
    int last = 0, total = 0;
    for (int round = 0; round < x; ++round) total += last = sub_group_ballot_bit_count(sub_group_ballot(1));
    x = total * 100 + last;)",
                 [](Values values) {
                   std::vector<int> rounds(values.begin(), values.end());
                   for (int &x : values) {
                     int last = 0, total = 0;
                     for (int round = 0; round < x; ++round)
                       total += last = int(std::ranges::count_if(rounds, [&](int other) { return round < other; }));
                     x = total * 100 + last;
                   }
                 });
}

TEST_P(SubGroupKernel, CallOnTheWayOutOfALoopSeesThoseThatLeaveInThatRound) {
  for (const char *loop : {
           "for (bool waits = true; sub_group_any(waits);) if (waits && IS_TURN) { SERVE; waits = false; }",
           "for (;;) if (IS_TURN) { SERVE; break; }",
           "while (true) { int turn = IS_TURN; if (turn) { SERVE; break; } }",
           "bool waits; do { waits = true; if (IS_TURN) { SERVE; waits = false; } } while (waits);",
           "for (;;) { int done = 0; if (IS_TURN) { SERVE; done = 1; } if (done) break; }",
           "for (int turn = 0; turn < 5; ++turn) { if (turn != key) continue; SERVE; break; }",
           "for (int a = 0;; a += 2) for (int b = 0; b < 2; ++b) if (a + b == key) { SERVE; goto served; } served:;",
       }) {
    SCOPED_TRACE(loop);
    checkSubGroups(std::string(R"(
      #define IS_TURN key == sub_group_broadcast_first(key)
      #define SERVE data[get_global_id(0)] = sumOfCallers(x)
      int key = x % 5;)") +
                       loop + "x = data[get_global_id(0)];",
                   [](Values values) {
                     std::array<int, 5> totals{};
                     for (int x : values) totals[x % 5] += x;
                     for (int &x : values) x = totals[x % 5];
                   });
  }
}

TEST_P(SubGroupKernel, SubGroupBarrierShowsWritesToTheSubGroup) {
  checkSubGroups(R"(
    local int slots[128];
    uint id = get_local_id(0), next = id - lane + (lane + 1) % get_sub_group_size();
    for (int round = 0; round < 3; ++round) {
      slots[id] = x;
      sub_group_barrier(CLK_LOCAL_MEM_FENCE);
      x = slots[next];
      sub_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_device);
    })",
                 [](Values values) { std::ranges::rotate(values, values.begin() + 3 % values.size()); });
}

TEST_P(SubGroupKernel, ResultsDifferBetweenSubGroupsAcrossABarrier) {
  checkGroups(R"(
    int total = sub_group_reduce_add(x), first = sub_group_broadcast(x, 0), count = popcount(sub_group_ballot(1).x);
    uint id = get_sub_group_id(), size = get_sub_group_size();
    barrier(CLK_LOCAL_MEM_FENCE);
    x = total + 3 * first + 5 * count + 7 * id + 11 * size + 13 * lane;)",
              [&](Values group) {
                int id = 0;
                for (Values values : subGroupsOf(group)) {
                  int base = sum(values) + 3 * values[0] + 16 * int(values.size()) + 7 * id++, lane = 0;
                  for (int &x : values) x = base + 13 * lane++;
                }
              });
}

TEST_P(SubGroupKernel, SubGroupsCombineThroughLocalMemoryInALoop) {
  checkGroups(R"(
    local int totals[128];
    for (int round = 0; round < get_local_size(0) / 16; ++round) {
      int total = sub_group_reduce_add(x);
      if (sub_group_elect()) totals[get_sub_group_id()] = total;
      barrier(CLK_LOCAL_MEM_FENCE);
      int earlier = 0;
      for (uint other = lane; other < get_sub_group_id(); other += get_sub_group_size()) earlier += totals[other];
      x = (sub_group_reduce_add(earlier) + sub_group_scan_inclusive_add(x)) % 101;
      barrier(CLK_LOCAL_MEM_FENCE);
    })",
              [](Values group) {
                for (size_t round = 0; round < group.size() / 16; ++round) {
                  std::inclusive_scan(group.begin(), group.end(), group.begin());
                  for (int &x : group) x %= 101;
                }
              });
}

TEST_P(SubGroupKernel, MixesWithWorkGroupFunctionsAtomicsAndPrivateArrays) {
  checkGroups(R"(
    local int counter;
    if (get_local_id(0) == 0) counter = 0;
    int table[8];
    for (int i = 0; i < 8; ++i) table[(i + x) % 8] = i;
    int greatest = work_group_reduce_max(sub_group_reduce_add(x));
    atomic_add(&counter, x);
    barrier(CLK_LOCAL_MEM_FENCE);
    x = greatest + counter + sub_group_broadcast(table[0], 0);)",
              [&](Values group) {
                int greatest = 0, total = sum(group);
                for (Values values : subGroupsOf(group)) greatest = std::max(greatest, sum(values));
                for (Values values : subGroupsOf(group)) std::ranges::fill(values, greatest + total + (-values[0] & 7));
              });
}

TEST_P(SubGroupKernel, MathFunctionsWorkAtTheWidth) {
  checkSubGroups("x = sub_group_reduce_add((int)rint(1 / native_rsqrt((x + 1.0f) * (x + 1)) + 4 * sin(x * 1e9)));",
                 [](Values values) {
                   for (int &x : values) x = int(std::rint(x + 1 + 4 * std::sin(x * 1e9)));
                   std::ranges::fill(values, sum(values));
                 });
}

INSTANTIATE_FOR_SUB_GROUP_SIZES(SubGroupKernel);

TEST(RequiredSubGroupSize, OneThatTheDeviceLacksFailsTheBuild) {
  EXPECT_THAT([] { Device().build(sizeAttribute(12) + "kernel void test() {}", "-cl-std=CL3.0"); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("requires sub-groups of 12")));
}

} // namespace
} // namespace weft::test
