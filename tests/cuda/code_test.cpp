// The quality of the PTX for the benchmark's kernels, as ptxas sees it.
#include "cuda/ptxas.h"
#include "gpu_kernels/comparison.h"
#include "harness/scratch_folder.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace weft::test {
namespace {

namespace fs = std::filesystem;

/// A launch has its local size compiled in, and that is mostly whole warps.
Assembly compileWithWeft(const fs::path &kernel, unsigned architecture, const std::string &options = "") {
  ScratchFolder folder;
  EXPECT_TRUE(folder.run(
      fmt::format(R"("{}" --target=cuda:sm_{} --textures --local-size 32,8 --options "-w {}" -S "{}" -o k.ptx)", WEFTC,
                  architecture, options, kernel.string())))
      << folder.output();
  return assemble(folder.read("k.ptx"), architecture);
}

class Code : public testing::TestWithParam<unsigned> {};

TEST_P(Code, EveryKernelAssemblesWithoutSpills) {
  for (const fs::path &file : gpuKernels()) {
    Assembly assembly = compileWithWeft(file, GetParam());
    EXPECT_TRUE(assembly.succeeded) << file << assembly.log;
    EXPECT_EQ(assembly.numberBefore("bytes spill"), 0) << file << assembly.log;
  }
}

TEST_P(Code, ALimitOnRegistersHoldsForAKnownLocalSize) {
  const fs::path kernel = SOURCE_ROOT "/tools/bench/kernels/gemm_registers.cl";
  EXPECT_GT(compileWithWeft(kernel, GetParam()).numberBefore("registers"), 40);
  EXPECT_LE(compileWithWeft(kernel, GetParam(), "-cl-nv-maxrregcount=40").numberBefore("registers"), 40);
}

TEST_P(Code, APrivateArrayThatOnlyCountedLoopsIndexStaysInRegisters) {
  EXPECT_EQ(compileWithWeft(SOURCE_ROOT "/tools/bench/kernels/sha256.cl", GetParam()).numberBefore("bytes stack frame"),
            0);
}

class FastMath : public testing::TestWithParam<bool> {};

TEST_P(FastMath, CodeIsAboutAsShortAsNvccMakesIt) {
  constexpr unsigned architecture = 90;
  ScratchFolder folder;
  if (!folder.run("nvcc --version")) GTEST_SKIP() << "nvcc is not on the PATH";
  InstructionRatios ratios("nvcc");
  for (const fs::path &file : gpuKernels()) {
    ASSERT_TRUE(folder.run(fmt::format(R"("{}" "{}" k.ptx -arch=sm_{} {})", NVCC_SCRIPT, file.string(), architecture,
                                       GetParam() ? "--use_fast_math" : "")))
        << folder.output();
    ratios.add(file, compileWithWeft(file, architecture, GetParam() ? "-cl-fast-relaxed-math" : "").instructions(),
               assemble(folder.read("k.ptx"), architecture).instructions());
  }
  ratios.expectToBeNearOne();
}

struct Lowering {
  const char *type, *statement, *options, *instruction;
  size_t mostInstructions; ///< Machine instructions for sm_90, beyond those of a kernel that only copies.
};

std::string ptxOf(const Lowering &lowering) {
  ScratchFolder folder;
  folder.write("k.cl", fmt::format("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                                   "kernel void k(global {0} *p) {{"
                                   "  p += get_local_id(0) * 2; {0} x = p[0], y = p[1]; {1}; p[0] = y; p[1] = x; }}",
                                   lowering.type, lowering.statement));
  EXPECT_TRUE(folder.run(fmt::format(
      R"("{}" --target=cuda:sm_90 --local-size 256 --options='-cl-std=CL3.0 {}' -S k.cl)", WEFTC, lowering.options)))
      << folder.output();
  return folder.output();
}

TEST(Builtins, BecomeTheInstructionsOfTheGpu) {
  constexpr const char *fast = "-cl-fast-relaxed-math";
  size_t copying = assemble(ptxOf({"int", "", ""}), 90).instructions();
  for (const Lowering &lowering : {
           Lowering{"float", "x = sin(x)", fast, "sin.approx.ftz", 2},
           {"float", "x = log(x)", fast, "lg2.approx.ftz", 2},
           {"float", "x = powr(x, y)", fast, "ex2.approx.ftz", 3},
           {"float", "x = native_log(x)", "", "lg2.approx.f32", 5},
           {"float", "x = native_sin(x)", "", "sin.approx.f32", 7},
           {"float", "x = rsqrt(x + 1e-5f)", "", "rsqrt.approx.ftz", 2},
           {"float", "x = rsqrt(x + 1e-38f)", "", "rsqrt.approx.f32", 5},
           {"float", "x /= y", "", "div.full.f32", 12},
           {"float", "x /= y", "-cl-fp32-correctly-rounded-divide-sqrt", "div.rn.f32", 150},
           {"float", "x = exp(x)", "", "ex2.approx", 12},
           {"float", "x *= y", "-cl-denorms-are-zero", "mul.rn.ftz", 1},
           {"half2", "x = fma(x, y, x)", "", "fma.rn.f16x2", 1},
           {"int", "x = dot(as_char4(x), as_uchar4(y))", "", "dp4a.s32.u32", 1},
           {"uint", "x = sub_group_reduce_min(x)", "", "redux.sync.min.u32", 2},
           {"int", "x = work_group_scan_inclusive_add(x)", "", "shfl.sync", 100},
           {"int", "mem_fence(CLK_LOCAL_MEM_FENCE)", "", "fence.acq_rel.cta", 2},
           {"int", "atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_all_devices)", "",
            "fence.acq_rel.sys", 8},
           {"int",
            "x = atomic_load_explicit((global atomic_int *)p + 9, memory_order_relaxed, memory_scope_work_group)", "",
            "ld.relaxed.cta", 1},
       }) {
    std::string ptx = ptxOf(lowering);
    EXPECT_THAT(ptx, testing::HasSubstr(lowering.instruction)) << lowering.statement;
    EXPECT_LE(assemble(ptx, 90).instructions(), copying + lowering.mostInstructions) << lowering.statement;
  }
}

TEST(Builtins, ASquareRootStaysBehindTheTestOfItsArgument) {
  const std::string ptx = ptxOf({"float", "if (x >= 0) y = sqrt(x)", ""});
  EXPECT_THAT(ptx, testing::ContainsRegex("bra.*sqrt.rn.f32"));
}

INSTANTIATE_TEST_SUITE_P(Nvcc, FastMath, testing::Bool(), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Sm, Code, testing::ValuesIn(architectures), testing::PrintToStringParamName());

} // namespace
} // namespace weft::test
