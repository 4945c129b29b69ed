#include "harness/device.h"

#include <gtest/gtest.h>

namespace weft::test {
namespace {

TEST(GenericPointer, KnowsItsAddressSpaceAndFence) {
  Device device;
  cl::Program program = device.build(R"(
    int variable;
    kernel void test(global int4 *results, global int *buffer) {
      local int shared;
      int own;
      int *pointers[] = {buffer, &variable, &shared, &own};
      int *p = pointers[get_global_id(0) % 4];
      cl_mem_fence_flags fence = to_local(p) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
      results[get_global_id(0)] = (int4)(to_global(p) == p, to_local(p) == p, to_private(p) == p,
                                         get_fence(p) == fence && get_fence((const int *)p) == fence);
    })",
                                     "-cl-std=CL3.0");
  std::vector<std::array<int, 4>> results(64);
  device.run(program, 64, 32, results, std::vector{0});
  for (size_t item = 0; item < results.size(); ++item)
    EXPECT_EQ(results[item], (std::array<int, 4>{item % 4 < 2, item % 4 == 2, item % 4 == 3, 1})) << item;
}

TEST(ProgramVariable, StartsAsDeclaredAndLastsFromLaunchToLaunch) {
  Device device;
  cl::Program program = device.build(R"(
    constant int steps[] = {3, 5};
    struct { char tag; long3 wide; constant int *step; } record = {7, (long3)(1, 2, 3), &steps[1]};
    int zeroed[3], *last = &zeroed[2];
    bool flag = true;
    kernel void test(global long *results) {
      static int launches = 10;
      *last += *record.step;
      vstore4((long4)(launches++, zeroed[1] + zeroed[2], record.tag * record.wide.z++, flag = !flag), 0, results);
    })",
                                     "-cl-std=CL3.0");
  std::vector<cl_long> results(4);
  device.run(program, 1, 1, results);
  EXPECT_EQ(results, (std::vector<cl_long>{10, 5, 21, 0}));
  device.run(program, 1, 1, results);
  EXPECT_EQ(results, (std::vector<cl_long>{11, 10, 28, 1}));
}

} // namespace
} // namespace weft::test
