// What the compiler does for a whole tile at once: bounds, neighbouring accesses and prefetches.
#include "harness/device.h"
#include "weftc_command.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace weft::test {
namespace {

using testing::HasSubstr;
using testing::Not;

struct Tiles : WithWeftc, Device {
  std::string listing(const std::string &source, const std::string &more) {
    return weftc(source, "--cpu x86-64-v3 " + more);
  }
};

TEST_F(Tiles, ABoundBetweenVectorsNeedsNoMask) {
  auto source = [](int bound) {
    return fmt::format("kernel void test(global int *x) {{ x[get_global_id(0)]++; "
                       "if (get_local_id(0) < {}) x[get_global_id(0) + 4096] = 7; }}",
                       bound);
  };
  EXPECT_THAT(listing(source(128), "--emit-llvm --local-size 256"), Not(HasSubstr("masked")));
  EXPECT_THAT(listing(source(129), "--emit-llvm --local-size 256"), HasSubstr("masked"));
}

TEST_F(Tiles, EachComparisonOfTheIdHoldsAtAndBesideTheEdgeOfAVector) {
  for (int bound : {63, 64, 65}) {
    Ints bits(512);
    run(build(R"(kernel void test(global int *x, int n) {
        int g = get_global_id(0), l = get_local_id(0), below = l - 128;
        x[g] = (l < B) | (l <= B) << 1 | (B < l) << 2 | (B <= l) << 3 | (get_global_id(0) < n * 128 + B) << 4 |
               (below < -B) << 5 | ((uint)below < B) << 6;
      })",
              fmt::format("-DB={}", bound)),
        {512}, {256}, bits, 2);
    for (int g = 0; g < 512; g++) {
      int l = g % 256, below = l - 128;
      ASSERT_EQ(bits[g], (l < bound) | (l <= bound) << 1 | (bound < l) << 2 | (bound <= l) << 3 |
                             (g < 256 + bound) << 4 | (below < -bound) << 5 | (below >= 0 && below < bound) << 6);
    }
  }
}

TEST_F(Tiles, ANarrowGroupFillsAVectorWithTwoRows) {
  // In lockstep, and in regions of which only the one that keeps to local memory pairs its rows.
  for (int block : {1, 5}) {
    const std::string source = fmt::format("#define R {}\n", block) + R"(
      kernel void test(global uint *out) {
        local uint table[64];
        int x = get_local_id(0), y = get_local_id(1), id = y * get_local_size(0) + x;
        uint sums[R] = {0};
        for (int round = 0; round < 3; round++) {
          table[id] = id + round;
          barrier(CLK_LOCAL_MEM_FENCE);
          _Pragma("nounroll") for (int k = 0; k < 16; k++)
            _Pragma("unroll") for (int i = 0; i < R; i++)
              _Pragma("unroll") for (int step = 0; step < 8; step++)
                sums[i] = (sums[i] ^ sums[i] >> 3) * 5 + table[k + x] * table[k + y + i];
          barrier(CLK_LOCAL_MEM_FENCE);
        }
        for (int i = 0; i < R; i++) out[(i * 16 + get_global_id(1)) * get_global_size(0) + get_global_id(0)] = sums[i];
      })";
    EXPECT_THAT(listing(source, "--report --local-size 4,8"), HasSubstr("width 8 over two rows"));
    EXPECT_THAT(weftc(source, "--report --cpu x86-64-v4 --local-size 8,8"), HasSubstr("width 16 over two rows"));
    for (size_t width : {4, 8}) {
      std::vector<cl_uint> out(block * 16 * 16);
      run(build(source), {16, 16}, {width, 8}, out);
      for (cl_uint index = 0; index < out.size(); index++) {
        const cl_uint x = index % width, y = index / 16 % 8, i = index / 256;
        cl_uint sum = 0;
        for (cl_uint step = 0; step < 3 * 16 * 8; step++) {
          const cl_uint first = step / 128 + step / 8 % 16;
          sum = (sum ^ sum >> 3) * 5 + (first + x) * (first + y + i);
        }
        ASSERT_EQ(out[index], sum) << block << " " << width << " " << index;
      }
    }
  }
}

TEST_F(Tiles, ALoopThatAllWorkItemsShareIsVectorisedAlongItself) {
  constexpr const char *source = R"(kernel void test(global int *x, int n, int shift) {
      local int table[1000];
      for (int i = 0; i < 1000; i++) table[i] = 77;
      barrier(CLK_LOCAL_MEM_FENCE);
      table[get_local_id(0)] = get_local_id(0);
      barrier(CLK_LOCAL_MEM_FENCE);
      if (get_local_id(0) == 0)
        for (int i = 0; i < n; i++) x[i + shift] = x[i] + table[i];
    })";
  EXPECT_THAT(listing(source, "-S --local-size 64"), Not(HasSubstr("movl\t$77, ")));
  for (int shift : {0, 1, 40}) {
    Ints values(1024), expected(1024);
    for (int i = 0; i < 901; i++) expected[i + shift] = expected[i] + (i < 64 ? i : 77);
    run(build(source), {64}, {64}, values, 901, shift);
    EXPECT_EQ(values, expected) << shift;
  }
}

TEST_F(Tiles, RowsThatLieFarApartAreNotPaired) {
  EXPECT_THAT(listing(R"(kernel void test(global const float *in, global float *out, int n) {
      int i = (get_group_id(1) * 8 + get_local_id(1)) * n + get_global_id(0);
      out[i] = in[i] + in[i + n];
    })",
                      "--report --local-size 4,8"),
              HasSubstr("width 4"));
}

TEST_F(Tiles, ARoundThatALaneLeavesHalfwayTakesEffectOnce) {
  for (const char *order : {"TEST; counts[id]++", "counts[id]++; TEST"}) {
    cl::Program program = build(fmt::format(R"(
      #define TEST if (table[i] > id / 3 + 20) {{ found = i; break; }}
      kernel void test(global const int *table, global int *counts, global int *out, int n) {{
        int id = get_global_id(0), found = -1;
        for (int i = 0; i < n; i++) {{ {}; }}
        out[id] = found;
      }})",
                                            order));
    Ints counts(512), out(512);
    run(program, {512}, {128}, countFrom(0, 100), counts, out, 100);
    for (int id = 0; id < 512; id++) {
      const int found = id / 3 + 21;
      ASSERT_EQ(out[id], found < 100 ? found : -1);
      ASSERT_EQ(counts[id], std::min(found + (order[0] == 'c'), 100));
    }
  }
}

TEST_F(Tiles, AnIdleRowBesideAWindowReadsNothing) {
  cl::Program program = build(R"(kernel void test(global const int *x, global const int *starts, global int *out) {
      int column = get_local_id(0), row = get_local_id(1), start = starts[row], id = row * 16 + column;
      if (start < 1000 && column != row) out[id] = x[start + max(column - 1, 0)];
    })");
  Ints starts(16), out(256);
  for (int row = 0; row < 16; row++) starts[row] = row % 3 ? row : 1 << 28;
  run(program, {16, 16}, {16, 16}, countFrom(0, 32), starts, out);
  for (int id = 0; id < 256; id++) {
    const int column = id % 16, row = id / 16;
    ASSERT_EQ(out[id], row % 3 && column != row ? row + std::max(column - 1, 0) : 0);
  }
}

TEST_F(Tiles, WorkItemsThatFailAGuardTakeItsOtherBranch) {
  cl::Program program = build(R"(kernel void test(global int *x, int first, int end) {
      int id = get_global_id(0), value = -id;
      if (id >= first && id < end) {
        value = 0;
        for (int i = 0; i < first; i++) value += x[id] ^ i;
      }
      x[id] = value;
    })");
  Ints values(1000, 0);
  run(program, {1000}, cl::NullRange, values, 301, 710);
  for (int id = 0; id < 1000; id++) ASSERT_EQ(values[id], id >= 301 && id < 710 ? 301 * 300 / 2 : -id);
}

TEST_F(Tiles, ClampedIndicesHoldInsideAnArrayAndAtItsEdges) {
  cl::Program program = build(R"(kernel void test(global const int *x, global int *out, int low, int high) {
      int id = get_global_id(0);
      out[id] = x[clamp(id - 3, low, high)] + 3 * x[max(id - 1, low)] + 9 * x[min(id + 2, high)] +
                27 * x[min((uint)id - 40, (uint)high)];
    })");
  const Ints values = countFrom(0, 1000);
  for (auto [low, high] : {std::pair(0, 999), {64, 127}, {61, 130}, {500, 500}}) {
    Ints sums(1000);
    run(program, {1000}, cl::NullRange, values, sums, low, high);
    for (int id = 0; id < 1000; id++)
      ASSERT_EQ(sums[id], std::clamp(id - 3, low, high) + 3 * std::max(id - 1, low) + 9 * std::min(id + 2, high) +
                              27 * (id < 40 ? high : std::min(id - 40, high)));
  }
}

TEST_F(Tiles, AMirroredIndexIsConsecutiveBetweenTheEdges) {
  constexpr const char *source = R"(kernel void test(global const int *x, global int *out, int last) {
    int at = get_global_id(0) - 20;
    out[get_global_id(0)] = x[min(2 * last - at, max(at, -at))];
  })";
  EXPECT_THAT(listing(source, "--report"), HasSubstr("lines with gathers: 0"));
  Ints values = countFrom(0, 300), mirrored(340);
  run(build(source), {340}, cl::NullRange, values, mirrored, 299);
  for (int at = -20; at < 320; at++) ASSERT_EQ(mirrored[at + 20], at > 299 ? 598 - at : std::abs(at));
}

TEST_F(Tiles, InterleavedStoresLeaveTheirNeighboursAlone) {
  for (int stride : {1, 2, 4, 8}) {
    Ints values(512), expected;
    std::ranges::generate(values, [seed = 1]() mutable { return seed = seed * 75 % 65537; });
    expected = values;
    for (int i = 0; i < 512; i++)
      if (!(i & stride) && expected[i] > expected[i + stride]) std::swap(expected[i], expected[i + stride]);
    for (const char *space : {"local", "global"}) {
      Ints got = values;
      run(build(fmt::format(R"(kernel void test(global int *x) {{
          local int in_local[512];
          global int *in_global = x;
          uint l = get_local_id(0), i = 2 * l - (l & (S - 1));
          in_{0}[l] = x[l], in_{0}[l + 256] = x[l + 256];
          barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
          int a = in_{0}[i], b = in_{0}[i + S];
          if (a > b) in_{0}[i] = b, in_{0}[i + S] = a;
          barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
          x[l] = in_{0}[l], x[l + 256] = in_{0}[l + 256];
        }})",
                            space),
                fmt::format("-DS={}", stride)),
          {256}, {256}, got);
      ASSERT_EQ(got, expected) << space << " memory, stride " << stride;
    }
  }
}

TEST_F(Tiles, OneAtomicGivesEachWorkItemOfATileItsOwnPlace) {
  const std::string source = R"(kernel void test(global int *left, global int *owners, global int *highest) {
    int id = get_global_id(1) * 64 + get_global_id(0), length = id % 5;
    if (length == 0) return;
    int end = atomic_sub(left, length);
    for (int place = end - length; place < end; place++) owners[place] += length;
    highest[id + 1] = atomic_max(highest, id % 77);
  })";
  constexpr int items = 64 * 20, total = 2 * items;
  Ints left{total}, owners(total), highest(items + 1);
  run(build(source), {64, 20}, cl::NullRange, left, owners, highest);
  EXPECT_EQ(left[0], 0);
  for (int length = 1; length < 5; length++) EXPECT_EQ(std::ranges::count(owners, length), items / 5 * length);
  EXPECT_EQ(highest[0], 76);
  // Only the work-item that raised it to the maximum saw less, of those that offered that.
  int raisers = 0;
  for (int id = 76; id < items; id += 77) raisers += id % 5 != 0 && highest[id + 1] < 76;
  EXPECT_EQ(raisers, 1);
}

TEST_F(Tiles, ALoopWithLocalAtomicsCountsEachElementOnce) {
  Ints data = countFrom(0, 5003), counts(16);
  run(build(R"(kernel void test(global int *x, global int *out, uint n) {
      local int bins[16];
      uint l = get_local_id(0);
      if (l < 16) bins[l] = 0;
      barrier(CLK_LOCAL_MEM_FENCE);
      for (uint i = l; i < n; i += get_local_size(0)) x[i] = atomic_inc(bins + x[i] % 3);
      barrier(CLK_LOCAL_MEM_FENCE);
      if (l < 16) out[l] = bins[l];
    })"),
      {64}, {64}, data, counts, 5003);
  EXPECT_THAT(Ints(counts.begin(), counts.begin() + 4), testing::ElementsAre(1668, 1668, 1667, 0));
  Ints tickets;
  for (int i = 0; i < 5003; i += 3) tickets.push_back(data[i]);
  std::ranges::sort(tickets);
  EXPECT_EQ(tickets, countFrom(0, 1668));
}

TEST_F(Tiles, ComparisonsOfDoublesKeepTheirLanes) {
  std::vector<double> values(64);
  for (int id = 0; id < 64; id++) values[id] = id % 7 == 3 ? NAN : id * 37 % 64;
  Ints rounds(64);
  run(build(R"(kernel void test(global double *x, global int *out) {
      int i = 0;
      while (i < 100 && !(x[get_global_id(0)] <= i)) i++;
      out[get_global_id(0)] = i;
    })"),
      {64}, cl::NullRange, values, rounds);
  for (int id = 0; id < 64; id++) ASSERT_EQ(rounds[id], id % 7 == 3 ? 100 : id * 37 % 64);
}

TEST_F(Tiles, OnlyGroupsThatWorkOnANarrowBlockPrefetch) {
  constexpr const char *source = R"(kernel void test(global const float *x, global float *out, int n) {
    local float block[256];
    int l = get_local_id(1) * get_local_size(0) + get_local_id(0), g = get_global_id(1) * n + get_global_id(0);
    block[l] = x[g];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[g] = block[255 - l];
  })";
  EXPECT_THAT(listing(source, "-S --local-size 16,16"), HasSubstr("prefetch"));
  EXPECT_THAT(listing(source, "-S --local-size 256,1"), Not(HasSubstr("prefetch")));
}

TEST_F(Tiles, OnlyALoopDownAFewLongRowsPrefetchesForTheNextTile) {
  auto code = [&](const std::string &rows, const std::string &start) {
    return listing(
        fmt::format(R"(kernel void test(global const float *x, global float *out, constant int *starts, int n) {{
      float sum = 0;
      _Pragma("nounroll") for (int k = 0; k < {}; k++) sum += x[{} + (int)get_global_id(0)];
      out[get_global_id(0)] = sum;
    }})",
                    rows, start),
        "-S");
  };
  EXPECT_THAT(code("30", "k * 100000"), HasSubstr("prefetch"));
  EXPECT_THAT(code("n", "starts[k]"), HasSubstr("prefetch"));
  EXPECT_THAT(code("30", "k * 1000"), Not(HasSubstr("prefetch")));
  EXPECT_THAT(code("1000", "k * 100000"), Not(HasSubstr("prefetch")));
}

TEST_F(Tiles, ALoopOverBlocksPrefetchesTheNextOneWhileItComputes) {
  const std::string source = R"(kernel void test(global const uint *x, global uint *out, int pitch, int height) {
    local uint block[64][32];
    int column = get_local_id(0), row = get_local_id(1);
    uint sum = 0;
    for (int top = 0; top < height; top += 64) {
      _Pragma("unroll") for (int i = 0; i < 64; i += ROWS) block[i + row][column] = x[(top + i + row) * pitch + column];
      barrier(CLK_LOCAL_MEM_FENCE);
      _Pragma("nounroll") for (int k = 0; k < 16; k++)
        _Pragma("unroll") for (int i = 0; i < 64; i += 16) sum = sum * 3 + block[i + k][column] * block[i + k][row];
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[row * 32 + column] = sum;
  })";
  // Only that prefetcher makes an address of an integer.
  EXPECT_THAT(listing("#define ROWS 16\n" + source, "--emit-llvm --local-size 32,16"), HasSubstr("inttoptr"));

  constexpr int pitch = 40, height = 192;
  std::vector<uint32_t> x(pitch * height);
  for (uint32_t index = 0; index < x.size(); index++) x[index] = index * 2654435761;
  for (size_t rows : {16, 32}) {
    std::vector<uint32_t> sums(32 * rows);
    run(build(source, fmt::format("-DROWS={}", rows)), {32, rows}, {32, rows}, x, sums, pitch, height);
    for (size_t id = 0; id < sums.size(); id++) {
      uint32_t sum = 0;
      for (int step = 0; step < height; step++) {
        const uint32_t *row = &x[(step / 64 * 64 + step % 4 * 16 + step % 64 / 4) * pitch];
        sum = sum * 3 + row[id % 32] * row[id / 32];
      }
      ASSERT_EQ(sums[id], sum);
    }
  }
}

TEST_F(Tiles, ABlockThatIsCopiedByAFlatIndexReadsOnlyItsOwnRows) {
  constexpr int page = 4096, height = 5;
  auto *pages = static_cast<uint8_t *>(mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  uint8_t *bytes = pages + page;
  ASSERT_EQ(mprotect(bytes, page, PROT_READ | PROT_WRITE), 0);
  for (int index = 0; index < page; index++) bytes[index] = index * 7 + index / 256;
  cl::Buffer buffer(context, CL_MEM_USE_HOST_PTR, size_t{page}, bytes);
  for (auto [type, size] : {std::pair{"uchar", 1}, {"uint", 4}, {"ulong", 8}})
    for (const char *divisor : {"19", "width"}) {
      const std::string source =
          fmt::format(R"(kernel void test(global const {0} *x, global int *out, int width, int start, int pitch) {{
        int i = get_local_id(0);
        if (i < 19 * 5) out[i] = popcount(x[start + i / {1} * pitch + i % {1}]);
      }})",
                      type, divisor);
      cl::Program program = build(source);
      // The block touches both ends of the buffer. Its rows go forwards, backwards, or all lie in one place.
      const int last = page / size - 19, far = last / (height - 1);
      for (auto [start, pitch] :
           {std::pair{0, far}, {last - far * (height - 1), far}, {last, -far}, {last, 0}, {0, 19}}) {
        Ints out(19 * height);
        run(program, {128}, {128}, buffer, out, 19, start, pitch);
        for (int i = 0; i < std::ssize(out); i++) {
          uint64_t element = 0;
          std::memcpy(&element, bytes + ptrdiff_t{start + i / 19 * pitch + i % 19} * size, size);
          ASSERT_EQ(out[i], std::popcount(element)) << source << pitch;
        }
      }
    }
}

TEST_F(Tiles, QuotientsOfSmallNumbersAreExactAndNeedNoLongProduct) {
  constexpr int count = 1 << 15;
  auto source = [](int divisor) {
    return fmt::format("kernel void test(global int *x) {{ int i = x[get_global_id(0)] & {1};"
                       "x[get_global_id(0)] = i / {0} << 16 | i % {0}; }}",
                       divisor, count - 1);
  };
  EXPECT_THAT(listing(source(19), "-S"), Not(HasSubstr("vpmuludq")));
  for (int divisor : {3, 7, 19, 255, 257, 16385, count - 1}) {
    Ints values = countFrom(0, count);
    run(build(source(divisor)), {count}, cl::NullRange, values);
    for (int i = 0; i < count; i++) ASSERT_EQ(values[i], i / divisor << 16 | i % divisor) << divisor;
  }
}

TEST_F(Tiles, RecordsOfFourFloatsTakeFewShufflesAcrossHalves) {
  EXPECT_THAT(listing(R"(kernel void test(global float4 *x) {
      float id = get_global_id(0);
      x[get_global_id(0)] = (float4)(sqrt(id), id * id, 1 / id, id + 1) * get_local_id(0);
    })",
                      "-S --local-size 64"),
              Not(HasSubstr("vpermpd")));
}

} // namespace
} // namespace weft::test
