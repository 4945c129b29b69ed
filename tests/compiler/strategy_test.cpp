// The ways to run a kernel other than with lanes across x: that they are chosen, and what they compute.
#include "harness/device.h"
#include "weftc_command.h"

#include <gmock/gmock.h>
#include <sys/mman.h>

#include <climits>

namespace weft::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

struct Strategy : WithWeftc, Device {
  std::string reportOn(const std::string &source, const std::string &more = "") {
    return weftc(source, "--report --cpu x86-64-v3 " + more);
  }
};

TEST_F(Strategy, LanesRunAlongTheDimensionInWhichMemoryIsContiguous) {
  for (int axis : {1, 2}) {
    std::string source = "kernel void test(global int *x, int n) { x[get_global_id(0) * n + get_global_id(" +
                         std::to_string(axis) + ")] += get_global_id(0); }";
    EXPECT_THAT(reportOn(source), HasSubstr(axis == 1 ? "width 8 along y" : "width 8 along z"));
    for (size_t rows : {1, 37}) {
      Ints values = countFrom(0, rows * 75);
      run(build(source), axis == 1 ? cl::NDRange(rows, 75) : cl::NDRange(rows, 1, 75), cl::NullRange, values, 75);
      for (int index = 0; index < std::ssize(values); index++) ASSERT_EQ(values[index], index + index / 75);
    }
  }
}

TEST_F(Strategy, SumsOfRowsOfUnknownLengthRunInLanes) {
  EXPECT_THAT(reportOn(R"(kernel void test(global float *a, global float *v, global float *out, int n) {
      int row = get_global_id(0);
      for (int i = 0; i < n; i++) out[row] += a[row * n + i] * v[i];
    })"),
              HasSubstr("width 8"));
}

TEST_F(Strategy, ALoopThatDependsOnlyOnYKeepsItsLanesTogether) {
  const std::string source = R"(kernel void test(global const int *x, global int *out, int n) {
    int column = get_global_id(0);
    for (int k = get_global_id(1) * n, end = k + n; k < end; k++) {
      int sum = 0;
      if (k % 3 == 0 && k + 1 < end) {
        for (int tap = 0; tap < 9; tap++) sum += x[(k + tap) * 64 + column];
        out[k++ * 64 + column] = sum;
      }
      for (int tap = 0; tap < 9; tap++) sum += x[(k + tap) * 64 + column];
      out[k * 64 + column] = sum;
    }
  })";
  EXPECT_THAT(reportOn(source), HasSubstr("width 8"));
  constexpr int rows = 4, length = 5;
  Ints sums(size_t{64} * rows * length);
  run(build(source), {64, rows}, cl::NullRange, Ints(size_t{64} * (rows * length + 9), 1), sums, length);
  for (int index = 0; index < std::ssize(sums); index++) {
    const int k = index / 64;
    ASSERT_EQ(sums[index], k % 3 == 1 && k % length != 0 ? 18 : 9) << k;
  }
}

TEST_F(Strategy, AGridStrideLoopRunsInLanesEvenWithAtomics) {
  EXPECT_THAT(reportOn(R"(kernel void test(global const uchar *x, local uint *bins, uint n) {
      for (uint i = get_global_id(0); i < n; i += get_global_size(0)) atomic_inc(bins + x[i]);
    })",
                       "--local-size 256"),
              HasSubstr("width 8"));
}

TEST_F(Strategy, PointersThatAdvancePastBarriersStayConsecutive) {
  constexpr const char *source = R"(kernel void test(global int *x, global int *out, int step) {
    local int shared[256];
    volatile int id = get_local_id(0);
    int sum = 0, index = id;
    x += id;
    for (int round = 0; round < step; round++, x += step, index += round) {
      shared[id] = *x + index;
      x += 3;
      barrier(CLK_LOCAL_MEM_FENCE);
      sum += shared[255 - id];
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[id] = sum + *x + index;
  })";
  EXPECT_THAT(weftc(source, "--emit-llvm --cpu x86-64-v3 --local-size 256"), Not(HasSubstr("gather")));
  Ints values = countFrom(0, 400), sums(256);
  run(build(source), {256}, {256}, values, sums, 5);
  for (int id = 0; id < 256; id++) ASSERT_EQ(sums[id], 10 * (255 - id) + 80 + 20 + (id + 40) + (id + 15));
}

TEST_F(Strategy, AQuotientAndItsRemainderIndexConsecutiveElements) {
  for (std::string options : {"-DT=int -DN=20", "-DT=uint -DN=20", "-DT=size_t -DN=4"}) {
    constexpr const char *source = R"(kernel void test(global int (*x)[3][N], int plane, int first) {
      T i = get_global_id(0) + first;
      x[plane][i / N][i % N] += 100;
    })";
    EXPECT_THAT(weftc(source, "--report --options='" + options + "'"), Not(HasSubstr(": scatter"))) << options;
    int plane = options.ends_with("20") ? 60 : 12;
    Ints values = countFrom(0, 3UL * plane), expected = values;
    for (int index = plane + 1; index < 2 * plane; index++) expected[index] += 100;
    run(build(source, options), plane - 1, cl::NullRange, values, 1, 1);
    EXPECT_EQ(values, expected) << options;
  }
}

TEST_F(Strategy, MaskedStoresAtTheEndsOfLocalMemoryLeaveTheirNeighbours) {
  Ints values(64);
  run(build(R"(kernel void test(global int *x, int far) {
      local int shared[64];
      int id = get_local_id(0);
      shared[id] = id;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (x[id] + id == 7) shared[id - 7] = -1;
      if (x[id] + id == 56) shared[id + 7] = -2;
      if (x[id] + id == far) shared[id - far] = -3;
      barrier(CLK_LOCAL_MEM_FENCE);
      x[id] = shared[id];
    })"),
      {64}, {64}, values, 1 << 28);
  Ints expected = countFrom(0, 64);
  expected.front() = -1, expected.back() = -2;
  EXPECT_EQ(values, expected);
}

TEST_F(Strategy, AGatherThatRowsShareServesEachActiveRow) {
  Ints table(1024), sums(256);
  for (int index = 0; index < std::ssize(table); index++) table[index] = 0x01010101 * (index % 100 + 1);
  run(build(R"(kernel void test(global const uchar *table, global int *sums) {
      int x = get_local_id(0), y = get_local_id(1), sum = 0;
      if (table[y * 4] % 2 == 0) sum = table[x * x * 4] + table[x / 3 * 4];
      sums[y * 16 + x] = sum;
    })"),
      {16, 16}, {16, 16}, table, sums);
  for (int index = 0; index < std::ssize(sums); index++) {
    int x = index % 16;
    ASSERT_EQ(sums[index], index / 16 % 2 ? x * x % 100 + x / 3 + 2 : 0) << index;
  }
}

TEST_F(Strategy, ABoundMayOverflowWhereAnEarlierOneHasFailed) {
  Ints marks(256), expected(256);
  std::fill_n(expected.begin(), 100, 1);
  run(build(R"(kernel void test(global int *marks, int count, int first, int least) {
      int i = get_global_id(0);
      if (i < count && first + i >= least) marks[i] = 1;
    })"),
      {256}, cl::NullRange, marks, 100, INT_MAX - 99, 0);
  EXPECT_EQ(marks, expected);
}

TEST_F(Strategy, BytesFillWholeRegisters) {
  constexpr const char *source = R"(kernel void test(global const uchar *in, global uchar *out, int width) {
    int x = get_global_id(0), y = get_global_id(1), at = y * width + x;
    if (x >= width - 1) return;
    uchar least = min(min(in[at], in[at + 1]), in[at + width]);
    if (least > 20) out[at] = add_sat(least, (uchar)150);
  })";
  EXPECT_THAT(reportOn(source), HasSubstr("width 32"));
  for (int width : {5, 33, 100, 257}) {
    std::vector<uint8_t> in(width * 10UL), out(width * 9UL), expected = out;
    for (size_t index = 0; index < in.size(); index++) in[index] = index * 7 / 5;
    for (int at = 0; at < std::ssize(out); at++)
      if (int least = std::min({in[at], in[at + 1], in[at + width]}); least > 20 && at % width < width - 1)
        expected[at] = std::min(least + 150, 255);
    run(build(source), cl::NDRange(width + 3, 9), cl::NullRange, in, out, width);
    EXPECT_EQ(out, expected) << width;
  }
}

TEST_F(Strategy, AKernelsOwnWideVectorsStayWhole) {
  EXPECT_THAT(weftc("kernel void test(global uchar16 *x) { x += get_global_id(0); *x = max(*x, (uchar16)7); }",
                    "--emit-llvm --cpu x86-64-v3"),
              HasSubstr("@llvm.umax.v16i8"));
}

TEST_F(Strategy, BytesOfAWordAreNotTakenOutOneByOne) {
  EXPECT_THAT(weftc("kernel void test(global uchar4 *x) { x += get_global_id(0); *x = min(*x, x->yzwx) + (uchar)3; }",
                    "-S --cpu znver3"),
              Not(testing::ContainsRegex("vpinsrb|vpextrb|insertq")));
}

TEST_F(Strategy, PackedDotProductsUseTheInstructionsForThem) {
  constexpr const char *source = R"(kernel void test(global uint4 *x, global int *out) {
    const uint4 words = x[get_global_id(0)];
    out[get_global_id(0)] = dot_4x8packed_su_int(words.x, words.y) + dot_4x8packed_ss_int(words.z, words.w);
  })";
  EXPECT_THAT(weftc(source, "-S --cpu znver3"), AllOf(HasSubstr("vpmaddwd"), Not(HasSubstr("vpmulld"))));
  for (const char *options :
       {"-S --options=-cl-std=CL2.0 --cpu alderlake", "-S --options=-cl-std=CL3.0 --cpu icelake-server"})
    EXPECT_THAT(weftc(source, options), HasSubstr("vpdpbusd")) << options;
}

TEST_F(Strategy, BfloatPairsUseTheInstructionForThem) {
  constexpr const char *inLanes = R"(kernel void test(global uint *a, uint b, global float *sums) {
    sums[get_global_id(0)] = weft_dot_bfloat16(a[get_global_id(0)], b, sums[get_global_id(0)]);
  })",
                       *vectorsInLanes = R"(kernel void test(global uint2 *a, global uint2 *b, global float2 *sums) {
    const size_t i = get_global_id(0);
    for (int j = 0; j < 64; j++) sums[i] = weft_dot_bfloat16(a[i + j * 4096], b[j], sums[i]);
  })",
                       *serial = R"(kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(float16)))
    void test(global uint16 *a, global float16 *sums) {
    sums[get_group_id(0)] = weft_dot_bfloat16(a[0], a[1], sums[get_group_id(0)]);
  })";
  for (const char *source : {inLanes, vectorsInLanes, serial}) {
    EXPECT_THAT(weftc(source, "-S --cpu znver4"), ContainsRegex("vdpbf16ps[^\n]*zmm"));
    EXPECT_THAT(weftc(source, "-S --cpu icelake-server"), Not(HasSubstr("vdpbf16ps")));
  }
}

TEST_F(Strategy, PackedDotProductsOfAllLanesOfAVectorAreOneInstruction) {
  constexpr const char *source = R"(kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(int16)))
    void test(global int16 *x, uint a) {
      int16 sums, b = x[get_group_id(0)];
      _Pragma("unroll") for (int lane = 0; lane < 16; lane++) sums[lane] = dot_4x8packed_us_int(a, b[lane]);
      x[get_group_id(0)] = sums;
    })";
  EXPECT_THAT(weftc(source, "-S --cpu icelake-server"),
              AllOf(ContainsRegex("vpdpbusd[^\n]*zmm"), Not(ContainsRegex("vpdpbusd[^\n]*xmm"))));
  std::vector<cl_int> words(16);
  for (int lane = 0; lane < 16; lane++) words[lane] = static_cast<cl_int>(0xFF000000 | lane);
  run(build(source), {1}, {1}, words, 0xC8000003U);
  for (int lane = 0; lane < 16; lane++) EXPECT_EQ(words[lane], 3 * lane - 200);
}

TEST_F(Strategy, AWorkItemsOwnRunIsVectorisedWithItsMath) {
  constexpr const char *source = R"(kernel void test(global const float *x, global float *out, int n) {
    for (int i = get_global_id(0) * n; i < (get_global_id(0) + 1) * (int)n; i++) out[i] = sin(x[i]) + rsqrt(x[i]);
  })";
  EXPECT_THAT(reportOn(source, "--global-size 2"), HasSubstr("vectorised inner loops"));
  // Some angles take the path that is not inlined.
  std::vector<float> inputs(2 * 101), alongTheLoop(inputs.size()), acrossItems(inputs.size());
  for (size_t index = 0; index < inputs.size(); index++) inputs[index] = index % 7 ? index + 1 : 1e20F / (index + 1);
  run(build(source), {2}, cl::NullRange, inputs, alongTheLoop, 101);
  run(build("kernel void test(global float *x, global float *out) { int i = get_global_id(0); out[i] = sin(x[i]) + "
            "rsqrt(x[i]); }"),
      {inputs.size()}, cl::NullRange, inputs, acrossItems);
  EXPECT_EQ(alongTheLoop, acrossItems);
}

TEST_F(Strategy, AFloatSumKeepsItsOrderUnlessTheOptionsFreeIt) {
  constexpr const char *source = R"(kernel void test(global float *x, int n) {
    float sum = 0;
    for (int i = 0; i < n; i++) sum += x[i] * x[i];
    x[0] = sum;
  })";
  EXPECT_THAT(reportOn(source, "--global-size 1"), Not(HasSubstr("vectorised inner loops")));
  EXPECT_THAT(reportOn(source, "--global-size 1 --options=-cl-fast-relaxed-math"), HasSubstr("vectorised inner loops"));
  std::vector<float> values(1000, 1);
  values[0] = 4096;
  run(build(source), {1}, cl::NullRange, values, 1000);
  EXPECT_EQ(values[0], 4096 * 4096);
}

TEST_F(Strategy, TheTermsOfAnOrderedSumAreComputedInLanes) {
  constexpr const char *source = R"(kernel void test(global float *x, global float *total, int n) {
    float sum = 0;
    for (int i = 0; i < n; i++)
      if (x[i] > 1) sum += x[i] = exp(x[i]) / cbrt(x[i]);
    *total = sum;
  })";
  EXPECT_THAT(reportOn(source, "--global-size 1"), HasSubstr("vectorised inner loops"));
  cl::Program terms = build(R"(kernel void test(global float *x) {
    x += get_global_id(0);
    if (*x > 1) *x = exp(*x) / cbrt(*x);
  })");
  for (int count : {1, 31, 32, 33, 1000}) {
    std::vector<float> inputs(count), total(1);
    for (int index = 0; index < count; index++) inputs[index] = index / 100 == 3 ? 0 : (index * 37 + 20) % 101 / 7.0F;
    std::vector<float> actual = inputs, expected = inputs;
    run(build(source), {1}, cl::NullRange, actual, total, count);
    run(terms, {expected.size()}, cl::NullRange, expected);
    EXPECT_EQ(actual, expected);
    float sum = 0;
    for (int index = 0; index < count; index++) sum += inputs[index] > 1 ? expected[index] : 0;
    EXPECT_EQ(total[0], sum) << count;
  }
}

TEST_F(Strategy, ARoundSeesWhatAnEarlierRoundHasStored) {
  for (int distance : {1, 31, 32, 33}) {
    std::string source = "kernel void test(global uint *x, int n) { uint sum = 0; for (int i = 0; i < n; i++) {"
                         "uint a = x[i]; _Pragma(\"unroll\") for (int k = 0; k < 16; k++) a = (a ^ a >> 7) * 9 + 1;"
                         "x[i + " +
                         std::to_string(distance) + "] = sum = sum * 3 + a; } }";
    EXPECT_EQ(reportOn(source, "--global-size 1").find("vectorised inner loops") != std::string::npos, distance >= 32);
    std::vector<cl_uint> values(200 + distance, 5), expected = values;
    for (cl_uint index = 0, sum = 0; index < 200; index++) {
      cl_uint value = expected[index];
      for (int step = 0; step < 16; step++) value = (value ^ value >> 7) * 9 + 1;
      expected[index + distance] = sum = sum * 3 + value;
    }
    run(build(source), {1}, cl::NullRange, values, 200);
    EXPECT_EQ(values, expected) << distance;
  }
}

TEST_F(Strategy, LanesThatWouldAllRetryOnOneAddressRunInTurn) {
  constexpr const char *source = R"(kernel void test(volatile global int *sum) {
    int seen;
    do seen = *sum; while (atomic_cmpxchg(sum, seen, as_int(as_float(seen) + 1)) != seen);
  })";
  EXPECT_THAT(reportOn(source), HasSubstr("width 1"));
  std::vector<float> sum(1);
  run(build(source), {1000}, cl::NullRange, sum);
  EXPECT_EQ(sum[0], 1000);
  EXPECT_THAT(reportOn("kernel void test(global int *n, global int *x) { x[atomic_inc(n)] = 1; }"),
              HasSubstr("width 8"));
}

TEST_F(Strategy, AvxCodeHasNoLegacySseInstruction) {
  std::string code = weftc(R"(kernel void test(global uchar4 *x, int high) {
    x[get_global_id(0)] = x[get_global_id(0)] > (uchar4)100 ? (uchar4)high : (uchar4)0;
  })",
                           "-S --cpu znver3");
  EXPECT_THAT(code, Not(testing::ContainsRegex("\t[^v.][a-z0-9]*\t[^\n#]*%xmm")));
}

TEST_F(Strategy, QuotientsByAUniformValueAreExact) {
  cl::Program program = build(R"(kernel void test(global const int *x, global int *out, int d) {
    int i = get_global_id(0), n = get_global_size(0);
    out[i] = x[i] / d, out[i + n] = x[i] % d, out[i + 2 * n] = (uint)x[i] / (uint)d, out[i + 3 * n] = get_global_id(0) % d;
  })");
  for (int divisor : {1, 3, -7, 49, 65537, INT_MAX, INT_MIN}) {
    Ints inputs;
    for (int64_t around : {int64_t{0}, int64_t{INT_MAX}, int64_t{INT_MIN}, int64_t{divisor},
                           int64_t{INT_MAX} / divisor * divisor, int64_t{UINT_MAX} / divisor * divisor})
      for (int offset = -8; offset < 8; offset++) inputs.push_back(static_cast<int>(around + offset));
    size_t count = inputs.size();
    Ints out(4 * count);
    run(program, {count}, cl::NullRange, inputs, out, divisor);
    for (size_t index = 0; index < count; index++) {
      int value = inputs[index];
      ASSERT_THAT((std::array{out[index], out[index + count], out[index + 2 * count], out[index + 3 * count]}),
                  testing::ElementsAre(value / divisor, value % divisor,
                                       static_cast<int>(static_cast<unsigned>(value) / divisor),
                                       static_cast<int>(index % divisor)))
          << value << " / " << divisor;
    }
  }
}

TEST_F(Strategy, QuotientsOfAWordByAUniformLongAreExact) {
  cl::Program program = build(R"(kernel void test(global ulong *x, ulong d) {
    ulong word = (uint)x[get_global_id(0)];
    x[get_global_id(0)] = word / d << 32 | word % d;
  })");
  for (cl_ulong divisor : {1UL, 2UL, 7UL, 0xFFFF'FFFFUL, 0x1'0000'0001UL, ~0UL}) {
    std::vector<cl_ulong> words(64);
    for (size_t index = 0; index < words.size(); index++)
      words[index] = ((index % 2 << 31) + index / 2 - 16) & UINT_MAX;
    std::vector<cl_ulong> results = words;
    run(program, {words.size()}, cl::NullRange, results, divisor);
    for (size_t index = 0; index < words.size(); index++)
      ASSERT_EQ(results[index], words[index] / divisor << 32 | words[index] % divisor) << divisor;
  }
}

TEST_F(Strategy, TeamsOfAnySizeShareTheirLoop) {
  constexpr const char *source = R"(kernel void test(global const int *x, global int *out, int team) {
    int id = get_global_id(0), sum = 0;
    for (int i = 0; i < x[id / team] % 9; i++) sum += x[i + id % team];
    out[id] = sum;
  })";
  EXPECT_THAT(reportOn(source), Not(AnyOf(HasSubstr(": loop"), HasSubstr(": gather"))));
  cl::Program program = build(source);
  for (int team : {1, 5, 32, 100}) {
    Ints out(777);
    run(program, {out.size()}, cl::NullRange, countFrom(0, 1000), out, team);
    for (int id = 0; id < std::ssize(out); id++) {
      int rounds = id / team % 9;
      ASSERT_EQ(out[id], rounds * (id % team) + rounds * (rounds - 1) / 2) << id << " of " << team;
    }
  }
}

TEST_F(Strategy, NearGathersTouchNoPageBeyondTheirBuffer) {
  constexpr size_t page = 4096;
  auto *pages = static_cast<uint8_t *>(mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  uint8_t *bytes = pages + page;
  ASSERT_EQ(mprotect(bytes, page, PROT_READ | PROT_WRITE), 0);
  for (size_t index = 0; index < page; index++) bytes[index] = index * 7 + index / 256;
  cl::Buffer buffer(context, CL_MEM_USE_HOST_PTR, page, bytes);
  cl::Program program = build(R"(kernel void test(global uchar *x, global const int *at, global int *out) {
    int i = get_global_id(0);
    if (at[i] < 0) return;
    uchar3 rgb = vload3(0, x + at[i]);
    out[i] = rgb.x + 3 * rgb.y + 5 * rgb.z + 7 * ((global ushort *)x)[at[i] / 2] + 11 * (((global uint *)x)[at[i] / 4] >> 24);
  })");
  for (int step : {0, 1, 5, 1021}) {
    Ints places(page), out(page);
    for (int index = 0; index < std::ssize(places); index++)
      places[index] = index % 48 < 2 ? -5000 : index * step % (page - 2);
    run(program, {page}, cl::NullRange, buffer, places, out);
    for (size_t index = 0; index < page; index++) {
      int at = places[index];
      ASSERT_EQ(out[index], at < 0 ? 0
                                   : bytes[at] + 3 * bytes[at + 1] + 5 * bytes[at + 2] +
                                         7 * (bytes[at & ~1] + 256 * bytes[at | 1]) + 11 * bytes[at | 3]);
    }
  }
}

TEST_F(Strategy, NeighbouringPairsComeFromAWindowOrFromAnywhere) {
  const std::string source = R"(kernel void test(global const int *x, global const int *at, global int *out) {
    int i = at[get_global_id(0)];
    if (i >= 0) out[get_global_id(0)] = x[i] * 1000 + x[i + 1];
  })";
  EXPECT_THAT(weftc(source, "-S --cpu x86-64-v3 --variant lanes"), HasSubstr("vpermd"));
  constexpr int count = 999;
  for (int tenths : {0, 7, 18, 20, 25, 370}) {
    Ints places(count), out(count);
    for (int index = 0; index < count; index++) places[index] = index % 50 == 9 ? -1 : index * tenths / 10 % count;
    run(build(source), {count}, cl::NullRange, countFrom(0, count + 1), places, out);
    for (int index = 0; index < count; index++) ASSERT_EQ(out[index], places[index] < 0 ? 0 : places[index] * 1001 + 1);
  }
}

TEST_F(Strategy, ARecurrenceWithADivisionRunsInLanes) {
  EXPECT_THAT(reportOn(R"(kernel void test(global const float *a, global const float *d, global float *x) {
      int t = get_global_id(0) * 256;
      float c[256];
      c[0] = a[t] / 4, x[t] = d[t] / 4;
      for (int i = 1; i < 256; i++) {
        float m = 1 / (4 - a[t + i] * c[i - 1]);
        c[i] = a[t + i] * m, x[t + i] = (d[t + i] - a[t + i] * x[t + i - 1]) * m;
      }
      for (int i = 254; i >= 0; i--) x[t + i] -= c[i] * x[t + i + 1];
    })"),
              HasSubstr("width 8"));
}

TEST_F(Strategy, ALargeHelperIsCalledAndNotCopied) {
  std::string source = "uint stir(uint a) {";
  for (int step = 0; step < 50; step++) source += "a = (a ^ a >> 9) * 77 + " + std::to_string(step) + ";";
  source += "return a; } kernel void test(global uint *x) { uint a = x[get_global_id(0)];";
  for (int call = 0; call < 40; call++) source += "a = stir(a) + 1;";
  source += "x[get_global_id(0)] = a; }";
  EXPECT_THAT(weftc(source, "--emit-llvm"), testing::ContainsRegex("call [^\n]*@stir"));
  std::vector<cl_uint> values(100), expected(100);
  for (cl_uint first = 0; cl_uint &value : expected) {
    value = values[first] = first;
    for (int step = 0; step < 2000; step++) value = (value ^ value >> 9) * 77 + step % 50 + (step % 50 == 49);
    ++first;
  }
  run(build(source), {100}, cl::NullRange, values);
  EXPECT_EQ(values, expected);
}

TEST_F(Strategy, IdleLanesRunNoLoopOfAHelpersHelper) {
  std::string steps;
  for (int step = 0; step < 40; step++) steps += "b = (b ^ b >> 9) * 77 + a;";
  Ints values = countFrom(0, 64);
  run(build("__attribute__((noinline)) uint zeros(uint a, uint b) { uint n = 0;" + steps +
            "for (; !(a & 1); a /= 2) n++; return n + (b == 7); }"
            "__attribute__((noinline)) uint outer(uint a, uint b) {" +
            steps +
            "return zeros(a, b) + zeros(a, ~b); }"
            "kernel void test(global uint *x) { uint i = get_global_id(0), a = x[i]; if (a) x[i] = outer(a, i) + "
            "outer(a, ~i); }"),
      {64}, cl::NullRange, values);
  for (unsigned index = 0; index < 64; index++) EXPECT_EQ(values[index], index ? 4 * __builtin_ctz(index) : 0);
}

TEST_F(Strategy, OnlyArgumentsThatDoNotOverlapAreTakenToBeDistinct) {
  cl::Kernel kernel(build(R"(kernel void test(global int *a, global int *b, global int *c) {
    *a = 1, *b = 2, *c = 4;
    a[1] = *a + *b + *c;
  })"),
                    "test");
  cl::Buffer buffers[] = {
      {context, CL_MEM_READ_WRITE, 8}, {context, CL_MEM_READ_WRITE, 8}, {context, CL_MEM_READ_WRITE, 8}};
  std::array<int *, 3> blocks{};
  for (int *&block : blocks) block = static_cast<int *>(clSVMAlloc(context(), CL_MEM_SVM_FINE_GRAIN_BUFFER, 8, 0));
  for (auto [second, third, sum] : {std::array{1, 2, 7}, {0, 2, 8}, {1, 0, 10}, {1, 1, 9}, {0, 0, 12}}) {
    int result = 0;
    for (cl_uint index = 0; int which : {0, second, third}) kernel.setArg(index++, buffers[which]);
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1);
    queue.enqueueReadBuffer(buffers[0], CL_TRUE, 4, 4, &result);
    EXPECT_EQ(result, sum);
    for (cl_uint index = 0; int which : {0, second, third}) clSetKernelArgSVMPointer(kernel(), index++, blocks[which]);
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1);
    queue.finish();
    EXPECT_EQ(blocks[0][1], sum);
  }
}

} // namespace
} // namespace weft::test
