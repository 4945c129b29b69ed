// The quality of the PTX for the benchmark's kernels, as ptxas sees it.
#include "cuda/ptxas.h"
#include "harness/scratch_folder.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>

namespace weft::test {
namespace {

namespace fs = std::filesystem;

Assembly compileWithWeft(const std::string &kernel, unsigned architecture) {
  ScratchFolder folder;
  EXPECT_TRUE(folder.run(
      fmt::format(R"("{}" --target=cuda:sm_{} -S "{}/{}.cl" -o k.ptx)", WEFTC, architecture, KERNELS, kernel)))
      << folder.output();
  return assemble(folder.read("k.ptx"), architecture);
}

class Code : public testing::TestWithParam<unsigned> {};

TEST_P(Code, EveryKernelAssemblesWithoutSpills) {
  for (const fs::path &file : fs::directory_iterator(KERNELS)) {
    Assembly assembly = compileWithWeft(file.stem(), GetParam());
    EXPECT_TRUE(assembly.succeeded) << file << assembly.log;
    EXPECT_EQ(assembly.numberBefore("bytes spill"), 0) << file << assembly.log;
  }
}

TEST_P(Code, IsAboutAsShortAsNvccMakesTheSameKernels) {
  ScratchFolder folder;
  if (!folder.run("nvcc --version")) GTEST_SKIP() << "nvcc is not on the PATH";
  ASSERT_TRUE(folder.run(fmt::format(R"(nvcc -arch=sm_{} -ptx "{}" -o all.ptx)", GetParam(), BASELINE)))
      << folder.output();
  const std::string ptx = folder.read("all.ptx"), marker = ".entry ";
  double logarithms = 0;
  int count = 0;
  for (size_t start = 0; (start = ptx.find(marker, start)) != std::string::npos; ++count) {
    start += marker.size();
    std::string kernel = ptx.substr(start, ptx.find('(', start) - start);
    size_t ours = compileWithWeft(kernel, GetParam()).instructions();
    size_t theirs = assemble(ptx, GetParam(), "--entry " + kernel).instructions();
    fmt::print("{:<14} {:>5} instructions, nvcc {:>5}\n", kernel, ours, theirs);
    logarithms += std::log(static_cast<double>(ours) / static_cast<double>(theirs));
  }
  fmt::print("Geometric mean of the ratio over {} kernels: {:.2f}\n", count, std::exp(logarithms / count));
  EXPECT_LE(std::exp(logarithms / count), 1.2);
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

INSTANTIATE_TEST_SUITE_P(Sm, Code, testing::ValuesIn(architectures), testing::PrintToStringParamName());

} // namespace
} // namespace weft::test
