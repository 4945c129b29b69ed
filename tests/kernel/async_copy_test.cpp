#include "harness/device.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>

namespace weft::test {
namespace {

// Each group gathers, reverses and scatters its part. The count is no multiple of the group's size.
constexpr const char *source = R"(
  kernel void test(const global TYPE *input, global TYPE *dense, global TYPE *sparse) {
    local TYPE first[COUNT], second[COUNT], reversed[COUNT];
    size_t start = get_group_id(0) * COUNT;
    prefetch(input + start, COUNT);
    event_t events[2];
    events[0] = async_work_group_copy(first, input + start, COUNT, 0);
    events[1] = async_work_group_strided_copy(second, input + 3 * start, COUNT, 3, 0);
    wait_group_events(2, events);
    if (get_local_id(0) == 1 && get_local_id(1) == 1)
      for (int i = 0; i < COUNT; ++i) reversed[i] = second[COUNT - 1 - i];
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t event = async_work_group_copy(dense + start, reversed, COUNT, 0);
    event = async_work_group_strided_copy(sparse + 2 * start, first, COUNT, 2, event);
    wait_group_events(1, &event);
  })";

struct Element {
  const char *name;
  size_t bytes;
};

TEST(AsyncCopy, MovesDenseAndStridedElementsForTheWholeGroup) {
  constexpr size_t count = 50, groups = 3, total = count * groups;
  Device device;
  for (auto [name, bytes] : {Element{"uchar", 1}, {"short3", 8}, {"float4", 16}, {"double16", 128}}) {
    std::vector<unsigned char> input(3 * total * bytes), dense(total * bytes), sparse(2 * total * bytes);
    for (size_t i = 0; i < input.size(); ++i) input[i] = i % 127;
    std::vector expectedDense = dense, expectedSparse = sparse;
    for (size_t i = 0; i < total; ++i) {
      size_t mirror = i / count * count + (count - 1 - i % count);
      std::copy_n(&input[3 * mirror * bytes], bytes, &expectedDense[i * bytes]);
      std::copy_n(&input[i * bytes], bytes, &expectedSparse[2 * i * bytes]);
    }
    device.run(device.build(source, fmt::format("-DTYPE={} -DCOUNT={}", name, count)), {6 * groups, 3}, {6, 3}, input,
               dense, sparse);
    EXPECT_EQ(sparse, expectedSparse) << name;
    // The kernel's own assignments need not keep the padding of a vector of three.
    size_t meaningful = std::string_view(name).ends_with('3') ? bytes / 4 * 3 : bytes;
    for (size_t i = 0; i < dense.size(); ++i)
      if (i % bytes < meaningful) ASSERT_EQ(dense[i], expectedDense[i]) << name << ", byte " << i;
  }
}

} // namespace
} // namespace weft::test
