// weftc as a command.
#include "harness/device.h"
#include "weftc_command.h"

#include <gmock/gmock.h>

#include <sstream>

namespace weft::test {
namespace {

using testing::Each;
using testing::HasSubstr;
using testing::Not;

using Offline = WithWeftc;

constexpr const char *scale = "kernel void test(global float *x) { x[get_global_id(0)] *= FACTOR; }";

TEST_F(Offline, BinaryRunsThroughTheApi) {
  std::string binary = weftc(scale, "--options=-DFACTOR=3");
  Device device;
  cl::Program program(device.context, {device.device}, cl::Program::Binaries{{binary.begin(), binary.end()}});
  program.build();
  std::vector<float> data(100, 2);
  device.run(program, {100}, cl::NullRange, data);
  EXPECT_THAT(data, Each(6));
}

TEST_F(Offline, CodeUsesTheWholeWidthOfEachInstructionSet) {
  for (auto [cpu, vector] : {std::pair{"x86-64-v4", "%zmm"}, {"x86-64-v3", "%ymm"}, {"x86-64-v2", "%xmm"}}) {
    std::string assembly = weftc(scale, std::string("-S --options=-DFACTOR=3 --local-size 64 --cpu ") + cpu);
    EXPECT_THAT(assembly, testing::ContainsRegex(std::string("mulps[^\n]*") + vector));
    EXPECT_THAT(assembly, Not(HasSubstr("gather")));
  }
}

TEST_F(Offline, ManyChainsOfArithmeticStayInRegistersWithinARound) {
  std::istringstream assembly(weftc(R"(kernel void test(global float16 *data, int rounds) {
    float16 x = data[get_global_id(0)], y = -x;
    while (rounds--) {
      #pragma unroll
      for (int step = 0; step < 16; step++) x = fma(x, y, y), y = fma(y, x, x);
    }
    data[get_global_id(0)] = y;
  })",
                                    "-S --local-size 64 --cpu x86-64-v3"));
  int steps = 0, stackAccesses = 0;
  for (std::string line; std::getline(assembly, line);) {
    steps += line.find("vfmadd") != std::string::npos;
    stackAccesses += line.find("(%rsp)") != std::string::npos;
  }
  EXPECT_LT(stackAccesses, steps / 2);
}

TEST_F(Offline, RelaxedDivisionUsesNoTwelveBitEstimate) {
  constexpr const char *divide =
      "kernel void test(global float *x) { x[get_global_id(0)] /= x[get_global_id(0)] + 1; }";
  for (std::string cpu : {"x86-64-v2", "x86-64-v3", "znver3"})
    EXPECT_THAT(weftc(divide, "-S --options=-cl-fast-relaxed-math --cpu " + cpu), Not(HasSubstr("rcpps"))) << cpu;
}

TEST_F(Offline, TheFileMayFollowTheLocalSize) {
  std::string expected = weftc(scale, "--options=-DFACTOR=3 -S --local-size 8,2");
  ASSERT_TRUE(folder.run("\"" WEFTC "\" --options=-DFACTOR=3 --local-size 8,2 'a kernel.cl' -S")) << folder.output();
  EXPECT_EQ(folder.output(), expected);
  EXPECT_THAT(weftc(scale, "--options=-DFACTOR=3 -S --local-size 1,2,3,4", false),
              HasSubstr("--local-size: At Most 3"));
}

TEST_F(Offline, TheReportNamesEachKernelsWidthAndTheLinesThatSlowIt) {
  std::string report = weftc(R"(kernel void plain(global float *x) { x[get_global_id(0)] *= 2; }
    kernel void slow(global int *x, global int *index, global int *counts) {
      int i = get_global_id(0);
      int value = x[index[i]];
      while (value % 7)
        value = value * 3 + 1;
      x[value] = atomic_inc(&counts[value]) / value;
    })",
                             "--report --cpu x86-64-v3");
  EXPECT_THAT(report, testing::ContainsRegex("a kernel.cl:1: kernel 'plain': width 8.*gathers: 0\na kernel.cl:2: "
                                             "kernel 'slow': width 8[^\n]*gathers: 1\n"));
  for (const char *line : {":4: gather", ":5: loop", ":7: scatter", ":7: atomic", ":7: division"})
    EXPECT_THAT(report, HasSubstr(line));
  EXPECT_THAT(weftc(scale, "--report --options='-g -DFACTOR=2'"), HasSubstr("runs at width 1: it was built with -g"));
}

TEST_F(Offline, LoopsThatPollAreWidenedAndTheReportNamesThoseThatMayWait) {
  std::string report = weftc(R"(kernel void test(volatile global int *x, int n) {
      local volatile int window[32];
      for (int i = 0; i < n; i++) x[i] = atomic_inc(x);
      for (int i = get_global_id(0), old = 0; atomic_cmpxchg(x + i, old, old + 2) != old;) old = x[i];
      while (window[0] < n) {
        window[get_local_id(0)] = x[n];
        barrier(CLK_LOCAL_MEM_FENCE);
      }
    })",
                             "--report --cpu x86-64-v3");
  EXPECT_THAT(report, AllOf(HasSubstr("'test': width 8"), Not(HasSubstr("width 1")), HasSubstr(":4: wait")));
  EXPECT_THAT(report, Not(AnyOf(HasSubstr(":3: wait"), HasSubstr(":5: wait"))));
}

TEST_F(Offline, HistogramCountsWithoutLockingUnlessItIsRead) {
  auto code = [&](const std::string &after) {
    return weftc("kernel void test(global int *x, global int *bins) { atomic_inc(bins + x[get_global_id(0)]); " +
                     after + "}",
                 "--emit-llvm");
  };
  constexpr const char *table = "alloca [4096 x <16 x i32>]";
  EXPECT_THAT(code(""), HasSubstr(table));
  EXPECT_THAT(code("x[0] = bins[0];"), Not(HasSubstr(table)));
  EXPECT_THAT(code("mem_fence(CLK_GLOBAL_MEM_FENCE); atomic_xchg(x, 1);"), Not(HasSubstr(table)));
}

TEST_F(Offline, TheReportIsOfTheCodeThatTheLaunchWouldGet) {
  auto report = [&](const std::string &source, const std::string &sizes) {
    return weftc(source, "--report --cpu x86-64-v3 " + sizes);
  };
  // The driver regroups this kernel, so only the global size counts.
  constexpr const char *plain = "kernel void test(global int *x) { x[get_global_id(0)]++; }";
  EXPECT_THAT(report(plain, "--local-size 1"), HasSubstr("width 8"));
  EXPECT_THAT(report(plain, "--global-size 2"), HasSubstr("the range is too narrow"));
  const std::string grouped = "kernel void test(global int *x) { x[get_local_id(0)]++; barrier(0); }";
  EXPECT_THAT(report("__attribute__((reqd_work_group_size(4, 1, 1))) " + grouped, ""), HasSubstr("width 4"));
  EXPECT_THAT(report(grouped, "--local-size 4 --global-size 9"), HasSubstr("width 8"));
  EXPECT_THAT(weftc(plain, "--report --kernel other", false), HasSubstr("no kernel 'other'"));
}

TEST_F(Offline, AGroupThatFitsInRegistersKeepsItsSumsThereAcrossBarriers) {
  constexpr const char *source = R"(kernel void test(global float *x, int n) {
    local float tile[256];
    float sum = 0;
    for (int i = get_local_id(0); n > 0; n--) {
      tile[i] = x[n * 256 + i];
      barrier(CLK_LOCAL_MEM_FENCE);
      sum += tile[i] * tile[0];
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    x[get_global_id(0)] = sum;
  })";
  EXPECT_THAT(weftc(source, "--emit-llvm --local-size 64 --cpu x86-64-v3"), HasSubstr("phi <8 x float>"));
  EXPECT_THAT(weftc(source, "--emit-llvm --local-size 256 --cpu x86-64-v3"), Not(HasSubstr("phi <8 x float>")));
}

TEST_F(Offline, SpirvIsValidAndComesBackAsVectorCode) {
  weftc(scale, "--options=-DFACTOR=3 --target=spirv -o k.spv");
  EXPECT_TRUE(folder.run("spirv-val k.spv")) << folder.output();
  if (Device().device.getInfo<CL_DEVICE_IL_VERSION>().empty()) GTEST_SKIP();
  ASSERT_TRUE(folder.run("\"" WEFTC "\" k.spv -S --local-size 64 --cpu x86-64-v3")) << folder.output();
  EXPECT_THAT(folder.output(), testing::ContainsRegex("mulps[^\n]*%ymm"));
}

TEST_F(Offline, VersionThreeOneIsKnownByItsMacros) {
  weftc("_Static_assert(__OPENCL_C_VERSION__ == CL_VERSION_3_1 && __OPENCL_VERSION__ == 310, \"\");",
        "--options=-cl-std=CL3.1");
}

TEST_F(Offline, FailureNamesTheCause) {
  EXPECT_THAT(weftc(scale, "", false), HasSubstr("undeclared identifier 'FACTOR'"));
  EXPECT_THAT(weftc(scale, "--options=-DFACTOR=3 -S --cpu abacus", false), HasSubstr("unknown CPU 'abacus'"));
  EXPECT_THAT(weftc(scale, "--options=-DFACTOR=3 -S --kernel other", false), HasSubstr("no kernel 'other'"));
  EXPECT_THAT(weftc(scale, "--target=cuda:sm_35", false), HasSubstr("unknown architecture 'sm_35'"));
  EXPECT_THAT(weftc("int f(int x) { return f(x); }", "--target=spirv", false), HasSubstr("'f' is recursive"));
  EXPECT_THAT(weftc(scale, "--target=abacus", false), HasSubstr("unknown target 'abacus'"));
}

} // namespace
} // namespace weft::test
