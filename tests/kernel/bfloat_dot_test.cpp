// cl_weft_bfloat16_dot. The factors are small integers, so each sum is exact however the CPU rounds.
#include "harness/device.h"
#include "kernel/call_batch.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <utility>

namespace weft::test {
namespace {

cl_uint pairOf(float low, float high) { return std::bit_cast<cl_uint>(low) >> 16 | std::bit_cast<cl_uint>(high); }

/// Each work-item has one scalar or vector of each operand.
std::string dotSource(int size) {
  return fmt::format(R"(#define AT(type, p) *(global type *)(p + get_global_id(0) * {1})
    kernel void test(global uint *a, global uint *b, global float *sums) {{
      AT(float{0}, sums) = weft_dot_bfloat16(AT(uint{0}, a), AT(uint{0}, b), AT(float{0}, sums));
    }})",
                     sizeSuffix(size), std::bit_ceil<unsigned>(size));
}

struct BfloatDot : testing::Test, Device {
  const bool isOffered = deviceOffers("cl_weft_bfloat16_dot");
};

TEST_F(BfloatDot, IsDeclaredOnlyWhereItIsOffered) {
  if (const char *way = std::getenv("WEFT_CPU_BFLOAT16")) EXPECT_EQ(isOffered, way == std::string("dot"));
  cl::Program program(context, dotSource(1));
  EXPECT_CODE(isOffered ? CL_SUCCESS : CL_BUILD_PROGRAM_FAILURE, program.build());
}

TEST_F(BfloatDot, AddsBothProductsInEachElement) {
  if (!isOffered) GTEST_SKIP() << "this CPU widens bfloat16";
  constexpr size_t items = 37;
  for (int size : allSizes) {
    const size_t pitch = std::bit_ceil<unsigned>(size);
    std::vector<cl_uint> a, b;
    std::vector<float> sums, expected;
    for (size_t i = 0; i < items * pitch; i++) {
      const float x = i == 2 * pitch ? INFINITY : static_cast<float>(i % 251) - 100, y = static_cast<float>(i % 7) + 1;
      a.push_back(pairOf(x, -y)), b.push_back(pairOf(3, y / 4));
      sums.push_back(static_cast<float>(i) + 0.125F);
      expected.push_back(sums.back() + 3 * x - y * y / 4);
    }
    run(build(dotSource(size)), {items}, cl::NullRange, a, b, sums);
    for (size_t i = 0; i < sums.size(); i++)
      if (std::cmp_less(i % pitch, size)) ASSERT_EQ(sums[i], expected[i]) << "element " << i << " with size " << size;
  }
}

} // namespace
} // namespace weft::test
