// The instructions that weftc chooses for Arm. These tests run nothing, and so pass on any machine.
#include "weftc_command.h"

#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

namespace weft::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

struct ArmCode : WithWeftc {
  /// `i` is the work-item's id.
  std::string codeFor(const std::string &cpu, const std::string &parameters, const std::string &body) const {
    return weftc("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void test(" + parameters +
                     ") { int i = get_global_id(0); " + body + " }",
                 "-S --options=-cl-std=CL3.0 --cpu " + cpu);
  }
};

TEST_F(ArmCode, HasLanesWhereverAvx2Has) {
  size_t count = 0;
  for (const auto &file : std::filesystem::directory_iterator(SOURCE_ROOT "/tools/bench/kernels")) {
    const std::string source = (std::ostringstream() << std::ifstream(file.path()).rdbuf()).str();
    if (weftc(source, "--report --cpu x86-64-v3").find("width 1;") != std::string::npos) continue;
    EXPECT_THAT(weftc(source, "--report --cpu neoverse-n1"), ContainsRegex("width (4|8|16|32)")) << file.path();
    ++count;
  }
  EXPECT_GT(count, 30);
}

TEST_F(ArmCode, UsesPredicatesAtTheLengthOfSve) {
  auto code = [&](const char *cpu) { return codeFor(cpu, "global float *x", "if (x[i] > 0) x[i] *= 3;"); };
  EXPECT_THAT(code("neoverse-n1"), Not(HasSubstr("st1w")));
  EXPECT_THAT(code("neoverse-v2"), AllOf(HasSubstr("st1w"), ContainsRegex("fmul\tv")));
  EXPECT_THAT(code("generic+sve+vl256"), AllOf(HasSubstr("st1w"), ContainsRegex("fmul\tz")));
  EXPECT_THAT(weftc("kernel void k() {}", "-S --cpu generic+mmx", false), HasSubstr("unknown feature 'mmx'"));
}

TEST_F(ArmCode, TransposesRecordsAsItLoadsAndStoresThem) {
  auto code = [&](const std::string &type) {
    return codeFor("neoverse-n1", "global const " + type + " *in, global float2 *out",
                   type + "3 p = vload3(i, in); out[i] = (float2)(p.x + p.y, p.z) / 3;");
  };
  EXPECT_THAT(code("ushort"), AllOf(HasSubstr("ld3"), HasSubstr("st2")));
  // `ld3` takes no fewer than eight bytes for each register.
  EXPECT_THAT(code("uchar"), AllOf(HasSubstr("tbl"), HasSubstr("st2")));
}

TEST_F(ArmCode, ShufflesASubGroupByATableLookup) {
  EXPECT_THAT(codeFor("neoverse-n1", "global int *x", "x[i] = sub_group_shuffle(i * i, x[i]);"), HasSubstr("tbl"));
}

TEST_F(ArmCode, UsesTheOptionalInstructionsOfItsCpu) {
  auto dot = [&](const char *cpu) { return codeFor(cpu, "global int *x", "x[i] += dot_4x8packed_us_int(x[i], i);"); };
  EXPECT_THAT(dot("cortex-a53"), Not(HasSubstr("sdot")));
  EXPECT_THAT(dot("neoverse-n1"), HasSubstr("\tsdot"));
  EXPECT_THAT(dot("neoverse-v2"), HasSubstr("usdot"));
  auto pairs = [&](const char *cpu) {
    return codeFor(cpu, "global uint *a, global float *x", "x[i] = weft_dot_bfloat16(a[i], a[i + 9], x[i]);");
  };
  EXPECT_THAT(pairs("neoverse-n1"), Not(HasSubstr("bfdot")));
  EXPECT_THAT(pairs("neoverse-v2"), HasSubstr("bfdot\tv"));
  EXPECT_THAT(pairs("neoverse-v1"), AllOf(HasSubstr("bfdot\tz"), Not(HasSubstr("addvl"))))
      << "no factor passes the stack";
  EXPECT_THAT(codeFor("neoverse-n1", "global half *x", "x[i] += x[i] * x[i];"), ContainsRegex("fmla\tv[0-9]+\\.8h"));
}

TEST_F(ArmCode, OrdersMemoryAsFarAsTheScopeReaches) {
  auto code = [&](const char *body) { return codeFor("neoverse-n1", "global int *x, global atomic_int *flag", body); };
  EXPECT_THAT(code("x[i] = 1; mem_fence(CLK_GLOBAL_MEM_FENCE); x[i + 99] = 2;"), HasSubstr("dmb"));
  EXPECT_THAT(code("x[i] = 1; mem_fence(CLK_LOCAL_MEM_FENCE); x[i + 99] = 2;"), Not(HasSubstr("dmb")));
  EXPECT_THAT(code("x[i] = 1; atomic_store(flag + i, 1);"), HasSubstr("stlr"));
  EXPECT_THAT(code("x[i] = atomic_load(flag + i);"), HasSubstr("ldar"));
  EXPECT_THAT(code("while (atomic_cmpxchg(x, 0, 1)) {} x[1]++; atomic_xchg(x, 0);"),
              AllOf(HasSubstr("casal"), HasSubstr("swpal")));
}

} // namespace
} // namespace weft::test
