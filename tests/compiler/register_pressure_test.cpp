// Where values wait and in which order they are computed: slots at barriers, the scheduler, and gather windows that
// are set up before their loop.
#include "harness/device.h"
#include "weftc_command.h"

#include <gmock/gmock.h>
#include <sys/mman.h>

#include <cstring>
#include <utility>

namespace weft::test {
namespace {

using testing::ContainsRegex;
using testing::Each;
using testing::HasSubstr;
using testing::Not;

using Words = std::vector<cl_uint>;

/// Groups of this size do not run in lockstep, so their values cross barriers in memory.
constexpr size_t items = 1024;

/// More than any target has vector registers.
constexpr size_t chains = 36;

Words noise(size_t count) {
  Words words(count);
  for (cl_uint state = 1; cl_uint &word : words) word = (state = state * 1664525 + 1013904223) >> 8;
  return words;
}

/// `statement` once for each chain, with the chain's number in place of each `#`.
std::string forEachChain(std::string_view statement) {
  std::string text;
  for (size_t chain = 0; chain < chains; chain++)
    for (char letter : statement) text += letter == '#' ? std::to_string(chain) : std::string(1, letter);
  return text;
}

size_t loadsBeforeFirstStore(std::string_view code) {
  code = code.substr(0, code.find("store <8 x"));
  size_t loads = 0;
  for (size_t at = 0; (at = code.find("load <8 x", at)) != std::string_view::npos; at++) loads++;
  return loads;
}

struct RegisterPressure : WithWeftc, Device {
  std::string codeFor(const std::string &source) {
    std::string code = weftc(source, "--emit-llvm --cpu x86-64-v3 --local-size " + std::to_string(items));
    return code.substr(code.find("@weft.test("));
  }

  template <class T> cl::Buffer bufferWith(std::vector<T> values) const {
    return {context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(T), values.data()};
  }
};

TEST_F(RegisterPressure, ValuesShareASlotUnlessABarrierNeedsBoth) {
  constexpr const char *inTurn = R"(kernel void test(global uint *x) {
    int id = get_local_id(0);
    uint a = x[id];
    barrier(CLK_GLOBAL_MEM_FENCE);
    x[1023 - id] = a + 1;
    uint b = x[1024 + id];
    barrier(CLK_GLOBAL_MEM_FENCE);
    x[2047 - id] = b + 1;
  })";
  constexpr const char *together = R"(kernel void test(global uint *x) {
    int id = get_local_id(0);
    uint a = x[id];
    barrier(CLK_GLOBAL_MEM_FENCE);
    uint b = x[1024 + id];
    barrier(CLK_GLOBAL_MEM_FENCE);
    x[1023 - id] = a + 1, x[2047 - id] = b + 1;
  })";
  // The third parameter is the scratch memory.
  auto hasSecondSlot = ContainsRegex("ptr %2, i64 [1-9]");
  EXPECT_THAT(codeFor(inTurn), Not(hasSecondSlot));
  EXPECT_THAT(codeFor(together), hasSecondSlot);
  for (const char *source : {inTurn, together}) {
    Words before = noise(2 * items), after = before;
    run(build(source), {items}, {items}, after);
    for (size_t index = 0; index < after.size(); index++) ASSERT_EQ(after[index], before[index ^ 1023] + 1) << index;
  }
}

TEST_F(RegisterPressure, SharedSlotsSurviveSwapsSkippedUpdatesAndEarlyReturns) {
  cl::Program program = build(R"(kernel void test(global uint *x, int rounds) {
    int id = get_local_id(0);
    uint a = x[id], b = x[id + 1024], kept = x[id + 2048];
    for (int round = 0; round < rounds; round++) {
      bool isOdd = a & 1;
      barrier(CLK_GLOBAL_MEM_FENCE);
      if (b % 16 == 0) return;
      uint next = isOdd ? a * 3 + b : a;
      a = b, b = next;
      if (round % 2) {
        ulong wide = (ulong)a * x[id];
        barrier(CLK_GLOBAL_MEM_FENCE);
        kept += wide >> 20;
      }
      barrier(CLK_GLOBAL_MEM_FENCE);
    }
    x[id] = a + 5 * b + 7 * kept;
  })");
  for (int rounds : {0, 1, 6}) {
    Words values = noise(3 * items), expected = values;
    for (size_t id = 0; id < items; id++) {
      cl_uint a = values[id], b = values[id + items], kept = values[id + 2 * items];
      int round = 0;
      for (; round < rounds && b % 16 != 0; round++) {
        a = std::exchange(b, a & 1 ? a * 3 + b : a);
        if (round % 2) kept += uint64_t{a} * values[id] >> 20;
      }
      if (round == rounds) expected[id] = a + 5 * b + 7 * kept;
    }
    run(program, {items}, {items}, values, rounds);
    EXPECT_EQ(values, expected) << rounds;
  }
}

/// All chains are loaded before any is stored, and each is stored where the next one came from.
std::string rotatingChains(const std::string &destination) {
  return "kernel void test(global uint *in, global uint *out, int shift) { int id = get_global_id(0);" +
         forEachChain("uint v# = in[id + # * 1024];") + forEachChain("v# = v# * v# + #;") +
         forEachChain("v# ^= v# >> 7;") + forEachChain(destination + "[id + (# + 1) % 36 * 1024] = v#;") + "}";
}

Words rotated(const Words &words) {
  Words result(words.size());
  for (size_t index = 0; index < words.size(); index++) {
    cl_uint value = words[index] * words[index] + index / items;
    result[(index + items) % words.size()] = value ^ value >> 7;
  }
  return result;
}

TEST_F(RegisterPressure, ChainsRunInBatchesWithTheirLoadsAndStores) {
  std::string source = rotatingChains("out");
  EXPECT_LT(loadsBeforeFirstStore(codeFor(source)), chains / 2);
  Words in = noise(chains * items), out(in.size());
  run(build(source), {items}, cl::NullRange, in, out, 0);
  EXPECT_EQ(out, rotated(in));
}

TEST_F(RegisterPressure, AStoreWaitsForTheLoadsThatItMayOverwrite) {
  // At a known distance, the other chains are still free to move.
  EXPECT_LT(loadsBeforeFirstStore(codeFor(rotatingChains("in"))), chains / 2);
  EXPECT_GE(loadsBeforeFirstStore(codeFor(rotatingChains("(in + shift)"))), chains);
  for (const char *destination : {"in", "(in + shift)", "out"}) {
    Words values = noise(chains * items), expected = rotated(values);
    cl::Buffer both = bufferWith(values);
    run(build(rotatingChains(destination)), {items}, cl::NullRange, both, both, 0);
    cl::copy(queue, both, values.begin(), values.end());
    EXPECT_EQ(values, expected) << destination;
  }
}

TEST_F(RegisterPressure, LoadsAndStoresStayBehindTheStoresThatTheyMayOverlap) {
  std::string source = "kernel void test(global uint *in, global uint *out, global uint *marks, int shift) {"
                       "int id = get_global_id(0);" +
                       forEachChain("uint v# = in[id + # * 1024];") + forEachChain("v# = v# * v# + #;") +
                       "marks[id] = v35; v0 += marks[id + shift]; marks[id - shift] = v1;" +
                       forEachChain("v# ^= v# >> 7;") + forEachChain("out[id + # * 1024] = v#;") + "}";
  EXPECT_LT(loadsBeforeFirstStore(codeFor(source)), chains / 2);
  Words in = noise(chains * items), out(in.size()), marks(items);
  run(build(source), {items}, cl::NullRange, in, out, marks, 0);
  for (size_t id = 0; id < items; id++) {
    auto chain = [&](cl_uint number) { return in[id + number * items] * in[id + number * items] + number; };
    cl_uint first = chain(0) + chain(35);
    ASSERT_EQ(out[id], first ^ first >> 7) << id;
    ASSERT_EQ(marks[id], chain(1)) << id;
  }
}

TEST_F(RegisterPressure, ATileStoresNothingBeforeItHasCheckedItsQuotients) {
  // Unrolling the loop puts the quotient in one block with the stores. A tile that spans two teams starts again.
  Ints counts(items);
  run(build("kernel void test(global int *counts, global const int *in, global int *out, int team, int n) {"
            "int id = get_global_id(0), sum = 0; counts[id]++; global const int *row = in + id / team * 256;" +
            forEachChain("int v# = out[id + # * 1024];") + forEachChain("v# = v# * 3 + row[# * 5];") +
            forEachChain("out[id + # * 1024] = v#;") +
            "for (int i = 0; i < n; i++) sum += in[id * n + i] * row[i]; out[id] += sum; }"),
      {items}, cl::NullRange, counts, Ints(4 * items), Ints(chains * items), 100, 3);
  EXPECT_THAT(counts, Each(1));
}

TEST_F(RegisterPressure, AWindowIsPlacedOnceAndDriftsUpToTheEndsOfItsBuffer) {
  constexpr int page = 4096, rounds = 40;
  auto *pages = static_cast<uint8_t *>(mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  uint8_t *bytes = pages + page;
  ASSERT_EQ(mprotect(bytes, page, PROT_READ | PROT_WRITE), 0);
  for (int index = 0; index < page; index++) bytes[index] = index * 7 + index / 256;
  cl::Buffer table(context, CL_MEM_USE_HOST_PTR, size_t{page}, bytes);
  for (auto [type, size] : {std::pair("uchar", 1), {"ushort", 2}, {"uint", 4}}) {
    std::string source = std::string("kernel void test(global const ") + type +
                         R"( *table, global const uint *starts, global uint *sums, int rounds, int step, uint bias) {
      uint id = get_global_id(0), at = starts[id], sum = 0;
      if (at == 0) return;
      for (int round = 0; round < rounds; round++, at += step) sum = sum * 3 + table[at - bias];
      sums[id] = sum;
    })";
    std::string code = codeFor(source);
    EXPECT_THAT(code, HasSubstr("avx2.permd")) << type;
    EXPECT_LT(code.find("extractelement"), code.find("phi <8 x i32>")) << type;

    cl::Program program = build(source);
    int last = page / size - 1;
    // The bias makes the lanes' own parts wrap around, as signed and as unsigned numbers.
    for (auto [step, spread, bias] : {std::tuple(1, 5, 1U), {-1, 5, 1U}, {3, 9, 0x7FFFFFF0U}, {-2, 200, 0xFFFFFFF0U}}) {
      Words starts(1000), sums(starts.size()), expected = sums;
      for (int id = 0; id < std::ssize(starts); id++) {
        // Each run of 64 work-items starts or ends at one end of the table.
        int first = id * 7 % spread + (id / 64 % 2 ? last - spread + 1 - std::abs(step) * (rounds - 1) : 0);
        if (step < 0) first = last - first;
        starts[id] = id % 48 < 2 || id / 32 == 5 ? 0 : first + bias;
        for (int round = 0; round < rounds && starts[id] != 0; round++) {
          cl_uint element = 0;
          std::memcpy(&element, bytes + (first + round * step) * size, size);
          expected[id] = expected[id] * 3 + element;
        }
      }
      run(program, {starts.size()}, cl::NullRange, table, starts, sums, rounds, step, bias);
      EXPECT_EQ(sums, expected) << type << " in steps of " << step;
    }
  }
}

TEST_F(RegisterPressure, AWindowDriftsThroughLocalMemoryWhileLanesLeave) {
  constexpr const char *source = R"(kernel void test(global uint *x, int rounds) {
    local uint table[1024];
    int id = get_local_id(0);
    uint own = table[id] = x[id], sum = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int round = 0; round < rounds - own % 3; round++) sum = sum * 3 + table[own % 5 + round];
    x[id] = sum;
  })";
  EXPECT_THAT(codeFor(source), HasSubstr("avx2.permd"));
  Words table = noise(items), sums = table;
  run(build(source), {items}, {items}, sums, 1020);
  for (size_t id = 0; id < items; id++) {
    cl_uint sum = 0;
    for (cl_uint round = 0; round < 1020 - table[id] % 3; round++) sum = sum * 3 + table[table[id] % 5 + round];
    ASSERT_EQ(sums[id], sum) << id;
  }
}

TEST_F(RegisterPressure, APointerIsStillInASmallBufferAfterABarrier) {
  constexpr const char *source = R"(kernel void test(global const int *table, global int *x) {
    int id = get_local_id(0);
    global const int *middle = table + table[0];
    barrier(CLK_GLOBAL_MEM_FENCE);
    x[id] = middle[x[id]];
  })";
  // Only 32-bit indices get a window.
  EXPECT_THAT(codeFor(source), HasSubstr("avx2.permd"));
  Ints values(items), expected(items);
  for (int id = 0; id < std::ssize(values); id++) expected[id] = 1000 + (values[id] = id / 3 + id % 5 - 500);
  run(build(source), {items}, {items}, countFrom(500, 1000), values);
  EXPECT_EQ(values, expected);
}

TEST_F(RegisterPressure, APointerStillOverlapsOtherArgumentsAfterABarrier) {
  // In the last, LLVM chooses between the addresses of two arguments, and loads the pointer after the barrier.
  for (const char *choice : {"p = a + out[1024];", "p = a + out[id];", "p = (out[id] ? b : a) + out[1024];",
                             "if (n > 0) sum = out[id + 1024] / n, p = a;"
                             "else sum = out[id] % (n + 3) * out[id + 5], p = b;"}) {
    SCOPED_TRACE(choice);
    cl::Program program = build(
        std::string("kernel void test(global int *out, global int *a, global int *b, global int *c, int n, int m) {"
                    "int id = get_local_id(0), sum = 0; global int *p;") +
        choice + R"(
      barrier(CLK_GLOBAL_MEM_FENCE);
      if (m > 0) {
        sum += p[2 * id];
        c[2 * id + 1] = 7;
        out[id] = sum + p[2 * id + 1];
      }
    })");
    for (bool overlaps : {false, true}) {
      Ints out(2 * items), zeros = out;
      cl::Buffer a = bufferWith(zeros), c = overlaps ? a : bufferWith(zeros);
      run(program, {items}, {items}, out, a, zeros, c, 1, 1);
      out.resize(items);
      EXPECT_THAT(out, Each(overlaps ? 7 : 0));
    }
  }
}

} // namespace
} // namespace weft::test
