// Kernels that lockstep execution makes hard. The random ones are in differential/.
#include "harness/device.h"

#include <gmock/gmock.h>

#include <bit>
#include <climits>
#include <numeric>
#include <span>

#include <sys/mman.h>

namespace weft::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct Vectorizer : testing::Test, Device {
  std::string logOf(const cl::Program &program) const { return program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device); }
};

TEST_F(Vectorizer, SpinLockRunsAtWidthOneAndTheLogSaysWhy) {
  cl::Program program = build(R"(
    void lock(volatile global int *flag) { while (atomic_cmpxchg(flag, 0, 1) != 0) {} }
    kernel void test(volatile global int *state) {
      lock(state);
      state[1]++;
      atomic_xchg(state, 0);
    })");
  EXPECT_THAT(logOf(program), HasSubstr("'test' runs at width 1 on a CPU: a loop in it waits for another work-item"));
  std::vector<int> state(2);
  run(program, {1024}, {64}, state);
  EXPECT_THAT(state, ElementsAre(0, 1024));
}

TEST_F(Vectorizer, LockFreeRetryLoopIsWidened) {
  cl::Program program = build(R"(kernel void test(volatile global int *sum) {
    int seen;
    do seen = *sum; while (atomic_cmpxchg(sum, seen, as_int(as_float(seen) + 1)) != seen);
  })");
  std::vector<float> sum(1);
  run(program, {1000}, cl::NullRange, sum);
  EXPECT_EQ(sum[0], 1000);
  EXPECT_THAT(logOf(program), IsEmpty());
}

TEST_F(Vectorizer, CombinedAtomicsHandOutEachValueOnce) {
  std::vector<int> counter(1), taken(667);
  run(build("kernel void test(global int *counter, global int *taken) { if (get_global_id(0) % 3 != 1) "
            "taken[atomic_inc(counter)]++; }"),
      {1000}, cl::NullRange, counter, taken);
  EXPECT_EQ(counter[0], 667);
  EXPECT_THAT(taken, Each(1));
}

TEST_F(Vectorizer, DivisionNeverTraps) {
  const std::vector<int> dividends{7, INT_MIN, 7, -7}, divisors{0, -1, 2, -1};
  std::vector<int> out(4);
  run(build(R"(kernel void test(global const int *a, global const int *b, global int *out, long zero) {
        int i = get_global_id(0), quotient = a[i] / b[i];
        volatile long unspecified = a[0] / zero + (long)a[i] % b[i];
        out[i] = b[i] == 0 || a[i] == INT_MIN ? 100 : quotient;
      })"),
      {4}, {4}, dividends, divisors, out, cl_long{0});
  EXPECT_THAT(out, ElementsAre(100, 100, 3, 7));
}

TEST_F(Vectorizer, WorkItemsMayReturnBeforeABarrier) {
  std::vector<int> out(64, -1), expected(64, -1);
  std::iota(expected.rend() - 21, expected.rend(), 0);
  run(build(R"(kernel void test(global int *out, int count) {
        local int shared[64];
        int i = get_local_id(0);
        if (i >= count) return;
        shared[i] = i;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = shared[count - 1 - i];
      })"),
      {64}, {64}, out, 21);
  EXPECT_EQ(out, expected);
}

TEST_F(Vectorizer, UnsignedIndexMayWrapInsideAVector) {
  std::vector<int> out(32, -1), expected(32, -1);
  std::iota(expected.begin(), expected.end() - 5, 5);
  run(build("kernel void test(global int *out, uint shift) { uint i = get_global_id(0) + shift; if (i < 32) out[i] = "
            "get_global_id(0); }"),
      {32}, {32}, out, cl_uint{0} - 5);
  EXPECT_EQ(out, expected);
}

TEST_F(Vectorizer, IdsAboveTwoToThe32AreExact) {
  constexpr cl_ulong offset = (cl_ulong{1} << 32) - 7;
  std::vector<cl_ulong> out(40), expected(40);
  std::iota(expected.begin(), expected.end(), offset);
  cl::Kernel kernel(
      build("kernel void test(global ulong *out) { out[get_global_id(0) - get_global_offset(0)] = get_global_id(0); }"),
      "test");
  cl::Buffer buffer(context, out.begin(), out.end(), false);
  kernel.setArg(0, buffer);
  queue.enqueueNDRangeKernel(kernel, {offset}, {out.size()});
  cl::copy(queue, buffer, out.begin(), out.end());
  EXPECT_EQ(out, expected);
}

TEST_F(Vectorizer, IdleLanesAndGapsStayInsideTheBuffer) {
  constexpr size_t page = 4096, count = page / sizeof(int);
  auto *pages = static_cast<int *>(mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  int *data = pages + count;
  ASSERT_EQ(mprotect(data, page, PROT_READ | PROT_WRITE), 0);
  std::iota(data, data + count, 0);
  std::vector<int> out(512);
  run(build(R"(kernel void test(global const int *in, global int *out) {
        int i = get_global_id(0), sum = in[2 * i + 1] + in[1023 - 2 * i];
        if (i >= 3) sum += in[i - 3];
        if (i < 5) sum += in[1019 + i] + ((global const char *)in)[4091 + i];
        if (i > 600) sum += in[5000];
        out[i] = sum;
      })"),
      {512}, {64}, cl::Buffer(context, CL_MEM_USE_HOST_PTR, page, data), out);
  for (int i = 0; i < 512; i++) {
    int tail = i < 5 ? 1019 + i + reinterpret_cast<signed char *>(data)[4091 + i] : 0;
    EXPECT_EQ(out[i], 1024 + (i >= 3 ? i - 3 : 0) + tail) << i;
  }
  munmap(pages, 3 * page);
}

TEST_F(Vectorizer, LongKernelOfWideVectorsKeepsThemAndToleratesMisalignment) {
  cl::Program program = build(R"(
    #define FOUR(x) x x x x
    kernel void test(global uint *data) {
      global uint16 *own = (global uint16 *)(data + 1) + get_global_id(0);
      uint16 x = *own;
      FOUR(FOUR(FOUR(x = rotate(x * 3, (uint16)7) ^ 5;)))
      *own = x;
    })");
  std::vector<uint32_t> data(1 + 16 * 20);
  std::iota(data.begin(), data.end(), 0);
  std::vector<uint32_t> expected = data;
  for (uint32_t &x : std::span(expected).subspan(1))
    for (int round = 0; round < 64; round++) x = std::rotl(x * 3, 7) ^ 5;
  run(program, {20}, cl::NullRange, data);
  EXPECT_EQ(data, expected);
  EXPECT_THAT(logOf(program), HasSubstr("its own vectors fill the registers"));
}

TEST_F(Vectorizer, RestrictDoesNotHideOtherWorkItemsWrites) {
  std::vector<int> data(32);
  run(build(R"(kernel void test(global int *restrict data) {
        int i = get_local_id(0);
        data[i] = 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (i == 0) for (int k = 0; k < get_local_size(0); k++) data[k] = 5;
        barrier(CLK_GLOBAL_MEM_FENCE);
        data[i] += 1;
      })"),
      {32}, {32}, data);
  EXPECT_THAT(data, Each(6));
}

} // namespace
} // namespace weft::test
