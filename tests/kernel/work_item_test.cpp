#include "harness/device.h"

#include <gtest/gtest.h>

namespace weft::test {
namespace {

TEST(WorkItem, FunctionsDescribeTheRangeAndHaveDefaultsBeyondIt) {
  constexpr const char *source = R"(
    kernel void test(global ulong *results, uint dimensionCount) {
      results += get_global_linear_id() * (2 + 8 * dimensionCount);
      *results++ = get_work_dim();
      *results++ = get_local_linear_id();
      for (uint d = 0; d < dimensionCount; ++d, results += 8)
        vstore8((ulong8)(get_global_id(d), get_global_size(d), get_global_offset(d), get_local_id(d), get_local_size(d),
                         get_enqueued_local_size(d), get_group_id(d), get_num_groups(d)), 0, results);
    })";
  constexpr cl_uint dimensionCount = 5;
  using Extent = std::array<size_t, dimensionCount>;
  constexpr Extent global{10, 6, 4, 1, 1}, local{5, 3, 2, 1, 1}, offset{7, 100, 3, 0, 0};

  std::vector<cl_ulong> expected;
  for (size_t item = 0; item < global[0] * global[1] * global[2]; ++item) {
    Extent id{item % global[0], item / global[0] % global[1], item / global[0] / global[1]};
    expected.insert(expected.end(),
                    {3, (id[2] % local[2] * local[1] + id[1] % local[1]) * local[0] + id[0] % local[0]});
    for (size_t d = 0; d < dimensionCount; ++d)
      expected.insert(expected.end(), {id[d] + offset[d], global[d], offset[d], id[d] % local[d], local[d], local[d],
                                       id[d] / local[d], global[d] / local[d]});
  }

  Device device;
  std::vector<cl_ulong> results(expected.size());
  cl::Buffer buffer(device.context, results.begin(), results.end(), false);
  cl::Kernel kernel(device.build(source, "-cl-std=CL3.0"), "test");
  kernel.setArg(0, buffer);
  kernel.setArg(1, dimensionCount);
  auto range = [](const Extent &extent) { return cl::NDRange(extent[0], extent[1], extent[2]); };
  device.queue.enqueueNDRangeKernel(kernel, range(offset), range(global), range(local));
  cl::copy(device.queue, buffer, results.begin(), results.end());
  EXPECT_EQ(results, expected);
}

TEST(Barrier, EveryFormShowsWritesToTheWholeGroup) {
  constexpr const char *source = R"(
    kernel void test(global int *results) {
      local int slots[3][64];
      int id = get_local_id(0), next = (id + 21) % 64;
      slots[0][id] = id;
      write_mem_fence(CLK_LOCAL_MEM_FENCE);
      barrier(CLK_LOCAL_MEM_FENCE);
      read_mem_fence(CLK_LOCAL_MEM_FENCE);
      slots[1][id] = slots[0][next];
      work_group_barrier(CLK_LOCAL_MEM_FENCE);
      slots[2][id] = slots[1][next];
      mem_fence(CLK_LOCAL_MEM_FENCE);
      work_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_scope_device);
      results[id] = slots[2][next];
    })";
  Device device;
  std::vector<int> results(64);
  device.run(device.build(source, "-cl-std=CL3.0"), 64, 64, results);
  for (int id = 0; id < 64; ++id) EXPECT_EQ(results[id], (id + 3 * 21) % 64);
}

} // namespace
} // namespace weft::test
