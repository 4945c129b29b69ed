// The quality of the PTX for the benchmark's kernels, as ptxas sees it.
#include "cuda/ptxas.h"
#include "harness/scratch_folder.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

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

INSTANTIATE_TEST_SUITE_P(Sm, Code, testing::ValuesIn(architectures), testing::PrintToStringParamName());

} // namespace
} // namespace weft::test
