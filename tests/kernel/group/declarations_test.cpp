// Which sub-group functions and ids a program sees, in each version of the language.
#include "harness/device.h"

#include <gmock/gmock.h>

namespace weft::test {
namespace {

using testing::Each;

struct SubGroupDeclarations : testing::Test, Device {};

TEST_F(SubGroupDeclarations, AreThereInEveryLanguageVersion) {
  for (const char *options : {"", "-cl-std=CL1.1", "-cl-std=CL2.0", "-cl-std=CL3.0", "-cl-std=CLC++2021"}) {
    Ints out(64);
    run(build(R"(
          #if !defined(cl_khr_subgroups) || !defined(cl_khr_subgroup_ballot) || !defined(cl_intel_subgroups_char)
          #error
          #endif
          #define PASTE(a, b) a##b
          kernel void test(global int *out) {
            uint lane = get_sub_group_local_id(), width = get_max_sub_group_size();
            sub_group_barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_linear_id()] =
                get_local_linear_id() == get_sub_group_id() * width + lane &&
                get_enqueued_num_sub_groups() == get_num_sub_groups();
            out[get_global_linear_id()] &=
                (sub_group_reduce_add(1) == width) & (sub_group_scan_exclusive_add((char)1) == lane) &
                (sub_group_ballot_bit_count(sub_group_ballot(1)) == width) &
                (sub_group_non_uniform_reduce_add(1) == width) &
                (sub_group_clustered_reduce_add(1, 1) == 1) & (sub_group_non_uniform_all(1) != 0) &
                (sub_group_shuffle(lane, 0) == 0) & (sub_group_shuffle_up(lane, 0) == lane) &
                (sub_group_rotate(lane, 0) == lane) & (PASTE(intel_sub, _group_shuffle)(lane, 0) == 0);
          })",
              std::string("-Werror ") + options),
        {8, 8}, {8, 4}, out);
    EXPECT_THAT(out, Each(1)) << options;
  }
}

TEST_F(SubGroupDeclarations, GiveWayToAProgramsOwnFunctions) {
  Ints out(1);
  run(build(R"(static int get_local_linear_id(void) { return 40; }
               int intel_sub_group_shuffle(int x) { return x; }
               kernel void test(global int *out) { *out = get_local_linear_id() + intel_sub_group_shuffle(2); })"),
      1, 1, out);
  EXPECT_EQ(out, Ints{42});
}

TEST_F(SubGroupDeclarations, LeaveOutWhatNoExtensionHas) {
  for (const char *call : {"intel_sub_group_block_read3(p)", "intel_sub_group_block_read_ui16(p)",
                           "intel_sub_group_reduce_mul((char)1)", "intel_sub_group_shuffle(p, 0)"})
    EXPECT_ANY_THROW(build(std::string("kernel void test(global uint *p) { ") + call + "; }")) << call;
}

} // namespace
} // namespace weft::test
