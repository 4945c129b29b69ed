// Kernels that lockstep execution makes hard. The random ones are in differential/.
#include "harness/device.h"

#include <gmock/gmock.h>

#include <bit>
#include <climits>
#include <numeric>
#include <span>
#include <utility>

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

TEST_F(Vectorizer, LockFreeRetryLoopIsWidened) {
  cl::Program program = build(R"(kernel void test(volatile global int *sums, global const int *at) {
    volatile global int *sum = sums + at[get_global_id(0)];
    int seen;
    do seen = atomic_add(sum, 0); while (atomic_cmpxchg(sum, seen, as_int(as_float(seen) + 1)) != seen);
  })");
  std::vector<float> sum(1);
  run(program, {1000}, cl::NullRange, sum, Ints(1000));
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

TEST_F(Vectorizer, AtomicsThatNothingReadsAllArrive) {
  constexpr int items = 300'000, bins = 100'003;
  std::vector<int> sums(bins, 7), least(5, 9), expected = sums;
  for (int id = 0; id < items; id++) {
    expected[id * 31 % bins] += id;
    if (id % 3 == 0) expected[id % 11] -= 2;
  }
  std::vector<cl_ulong> total{1};
  run(build(R"(kernel void test(global int *sums, global int *least, global ulong *total) {
        int id = get_global_id(0);
        atomic_add(sums + id * 31 % 100003, id);
        if (id % 3 == 0) atomic_sub(sums + id % 11, 2);
        atomic_min(least + id % 4, id % 4 * 4 - id / 299000);
        atom_add(total, (ulong)id << 8);
      })"),
      {items}, cl::NullRange, sums, least, total);
  EXPECT_EQ(sums, expected);
  EXPECT_THAT(least, ElementsAre(-1, 3, 7, 9, 9));
  EXPECT_EQ(total[0], 1 + (cl_ulong{items} * (items - 1) << 7));
}

TEST_F(Vectorizer, AtomicsThatAreReadLaterOrDoNotCommuteKeepTheirOrder) {
  for (const char *after : {"out[id] = counts[id];", "atomic_and(counts + id, 1); out[id] = 6;"}) {
    std::vector<int> counts(1000, 1), out(1000);
    run(build(std::string("kernel void test(global int *counts, global int *out) { int id = get_global_id(0);"
                          "atomic_add(counts + id, 5);") +
              after + "}"),
        {1000}, cl::NullRange, counts, out);
    EXPECT_THAT(out, Each(6));
    EXPECT_THAT(counts, Each(after[0] == 'o' ? 6 : 0));
  }
}

TEST_F(Vectorizer, TinyGroupsSideBySideKeepTheirIds) {
  cl::Program program = build(R"(kernel void test(global int4 *out) {
    size_t x = get_group_id(0) * get_local_size(0) + get_local_id(0);
    out[get_global_id(1) * get_global_size(0) + x] =
        (int4)(get_group_id(0), get_local_id(0) + get_local_id(1), get_group_id(1), get_global_id(0));
  })");
  constexpr int groups = 70'001, rows = 2;
  for (int width : {1, 2, 3}) {
    std::vector<int> out(groups * width * rows * 4), expected;
    for (int y = 0; y < rows; y++)
      for (int x = 0; x < groups * width; x++) expected.insert(expected.end(), {x / width, x % width, y, x});
    run(program, cl::NDRange(groups * width, rows), cl::NDRange(width, 1), out);
    EXPECT_TRUE(out == expected) << "at width " << width;
  }
}

TEST_F(Vectorizer, TinyGroupsThatHintAtFullVectorsAreRight) {
  constexpr size_t items = 70'001;
  std::vector<int> out(items * 16), expected(out.size());
  std::iota(expected.begin(), expected.end(), 0);
  run(build(R"(kernel __attribute__((vec_type_hint(int16))) void test(global int16 *out) {
        out[get_global_id(0)] = (int)get_group_id(0) * 16 + (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
      })"),
      {items}, {1}, out);
  EXPECT_TRUE(out == expected);
}

TEST_F(Vectorizer, TinyGroupsHaveLocalMemoryOfTheirOwn) {
  std::vector<int> out(40'000), expected(out.size());
  std::iota(expected.begin(), expected.end(), 0);
  run(build(R"(kernel void test(global int *out) {
        volatile local int own[2];
        own[get_local_id(0)] = get_global_id(0);
        out[get_global_id(0)] = own[get_local_id(0)];
      })"),
      {out.size()}, {2}, out);
  EXPECT_TRUE(out == expected);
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

TEST_F(Vectorizer, RelaxedDivisionKeepsItsAccuracy) {
  constexpr float dividend = -0x1.09ce42p-38F, divisor = -0x1.0b2ffap-44F, ulp = 0x1p-18F;
  std::vector<float> x(256, dividend), y(256, divisor);
  run(build("kernel void test(global float *x, global float *y) { x[get_global_id(0)] /= y[get_global_id(0)]; }",
            "-cl-fast-relaxed-math"),
      {256}, cl::NullRange, x, y);
  EXPECT_THAT(x, Each(testing::FloatNear(dividend / divisor, 2 * ulp)));
}

TEST_F(Vectorizer, UnspecifiedResultsAreStillValues) {
  for (std::string value : {"huge", "5 / zero"}) {
    std::vector<int> out(2);
    run(build("kernel void test(global int *out) { float huge = 1e20f; int zero = 0, i = " + value +
              "; out[i & 1] = 7; }"),
        {1}, {1}, out);
    EXPECT_EQ(out[0] + out[1], 7) << value;
  }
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

TEST_F(Vectorizer, ValuesAndArraysSurviveBarriersInGroupsOfEveryShape) {
  const std::string source = R"(kernel void test(global int *out, int rounds) {
    local int ring[256];
    int size = get_local_size(0) * get_local_size(1), id = get_local_id(1) * get_local_size(0) + get_local_id(0);
    int value = id, history[3] = {0, 0, 0};
    for (int round = 0; round < rounds; round++) {
      ring[id] = value;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (id % 3) value += ring[(id + 1) % size] - ring[0];
      history[round % 3] ^= value;
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_group_id(0) * size + id] = value + history[id % 3];
  })";
  constexpr int rounds = 5;
  for (auto [x, y] : {std::pair{4, 1}, {16, 1}, {64, 1}, {8, 4}, {2, 16}, {16, 16}}) {
    int size = x * y;
    Ints values = countFrom(0, size), history(size), out(size * 2);
    for (int round = 0; round < rounds; round++) {
      const Ints ring = values;
      for (int id = 0; id < size; id++) {
        if (id % 3) values[id] += ring[(id + 1) % size] - ring[0];
        if (id % 3 == round % 3) history[id] ^= values[id];
      }
    }
    run(build(source), cl::NDRange(x * 2, y), cl::NDRange(x, y), out, rounds);
    for (int id = 0; id < size * 2; id++) ASSERT_EQ(out[id], values[id % size] + history[id % size]) << x << "x" << y;
  }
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

TEST_F(Vectorizer, LongKernelOf64BitVectorsKeepsThemInTinyGroupsToo) {
  cl::Program program = build(R"(
    #define FOUR(x) x x x x
    kernel void test(global ulong8 *data) {
      size_t i = get_group_id(0);
      ulong8 x = data[i];
      FOUR(FOUR(FOUR(x = (x * 3 ^ x >> 7) + x * 5;)))
      data[i] = x;
    })");
  std::vector<uint64_t> data(8 << 16);
  std::iota(data.begin(), data.end(), 0);
  std::vector<uint64_t> expected = data;
  for (uint64_t &x : expected)
    for (int round = 0; round < 64; round++) x = (x * 3 ^ x >> 7) + x * 5;
  run(program, {1 << 16}, {1}, data);
  EXPECT_EQ(data, expected);
  EXPECT_THAT(logOf(program), HasSubstr("its own vectors fill the registers"));
}

TEST_F(Vectorizer, OverlappingBuffersSeeEachOthersWrites) {
  cl::Program program = build(R"(kernel void test(global const int *in, global int *out) {
    int row = get_global_id(0) * 9;
    for (int k = 0; k < 8; k++) out[row + k + 1] = in[row + k] + 1;
  })");
  std::vector<int> zeros(32 * 9), out(zeros.size());
  run(program, {32}, cl::NullRange, zeros, out);
  EXPECT_EQ(out.back(), 1);
  cl::Buffer both(context, zeros.begin(), zeros.end(), false);
  run(program, {32}, cl::NullRange, both, both);
  cl::copy(queue, both, out.begin(), out.end());
  for (size_t index = 0; index < out.size(); index++) EXPECT_EQ(out[index], index % 9);
}

TEST_F(Vectorizer, IndicesReachBeyondFourGibibytes) {
  constexpr size_t size = size_t{5} << 30;
  auto *data = static_cast<cl_uchar *>(
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  if (device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>() < size) GTEST_SKIP() << "the machine has too little memory";
  const cl::Buffer buffer(context, CL_MEM_USE_HOST_PTR, size, data);
  run(build("kernel void test(global uchar *out) { size_t i = get_global_id(0); out[i * i << 20] = i + 1; }"), {70},
      cl::NullRange, buffer);
  for (size_t i = 0; i < 70; i++) {
    queue.enqueueReadBuffer(buffer, CL_TRUE, i * i << 20, 1, &data[i * i << 20]);
    EXPECT_EQ(data[i * i << 20], i + 1);
  }
  munmap(data, size);
}

TEST_F(Vectorizer, MoreChainsOfArithmeticThanRegistersAreEachRight) {
  constexpr int items = 200, rounds = 3, steps = 8;
  std::vector<uint32_t> data(items * 16);
  std::iota(data.begin(), data.end(), 1);
  std::vector<uint32_t> expected = data;
  for (uint32_t &y : expected) {
    uint32_t x = ~y;
    for (int step = 0; step < rounds * steps; step++) x += y >> 3, y ^= x << 5;
  }
  run(build(R"(kernel void test(global uint16 *data, int rounds) {
        uint16 y = data[get_global_id(0)], x = ~y;
        while (rounds--)
          for (int step = 0; step < 8; step++) x += y >> 3, y ^= x << 5;
        data[get_global_id(0)] = y;
      })"),
      {items}, cl::NullRange, data, rounds);
  EXPECT_EQ(data, expected);
}

TEST_F(Vectorizer, RowWalksOfAnyLengthAddInOrder) {
  cl::Program program = build(R"(kernel void test(global const float *in, global float *out, uint length) {
    uint row = get_global_id(0) * length;
    float sum = 0;
    for (uint k = 0; k < length; k++) out[row + k] = sum += in[row + k];
  })");
  for (cl_uint length : {1, 7, 8, 29}) {
    std::vector<float> in(37 * length), out(in.size()), expected(in.size());
    std::iota(in.begin(), in.end(), 1e6F + 0.125F);
    for (size_t row = 0; row < in.size(); row += length) std::partial_sum(&in[row], &in[row] + length, &expected[row]);
    run(program, {37}, cl::NullRange, in, out, length);
    EXPECT_EQ(out, expected) << length;
  }
}

TEST_F(Vectorizer, ButterfliesOfEverySpanExchangeTheRightElements) {
  cl::Program program = build(R"(kernel void test(global int *data) {
    local int t[128];
    uint l = get_local_id(0);
    vstore2(vload2(l, data), l, t);
    #pragma unroll
    for (uint span = 1; span < 128; span *= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      uint i = 2 * l - (l & (span - 1));
      int a = t[i], b = t[i + span];
      if (a % 3 != 0) t[i] = a + b, t[i + span] = a;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    data[l ^ 5] = t[l >> 1];
  })");
  std::vector<int> data(128);
  std::iota(data.begin(), data.end(), 0);
  std::vector<int> t = data, expected = data;
  for (unsigned span = 1; span < 128; span *= 2)
    for (unsigned i = 0; i < 128; i++)
      if (!(i & span) && t[i] % 3 != 0) t[i] += std::exchange(t[i + span], t[i]);
  for (unsigned l = 0; l < 64; l++) expected[l ^ 5] = t[l >> 1];
  run(program, {64}, {64}, data);
  EXPECT_EQ(data, expected);
}

TEST_F(Vectorizer, LargeOutputIsCompleteAtAnyAlignment) {
  cl::Program program =
      build("kernel void test(global int *out, int shift) { out[get_global_id(0) + shift] = get_global_id(0); }");
  constexpr size_t count = 9 << 20;
  for (int shift : {0, 3}) {
    std::vector<int> out(count + shift), expected = out;
    std::iota(expected.begin() + shift, expected.end(), 0);
    run(program, {count}, cl::NullRange, out, shift);
    EXPECT_TRUE(out == expected) << shift;
  }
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
