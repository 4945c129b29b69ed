// Compares the length of Weft's machine code with that of a GPU vendor's compiler. The kernels in this folder add what
// the benchmark lacks, and are never run.
#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>
#include <set>

namespace weft::test {

inline std::set<std::filesystem::path> gpuKernels() {
  std::set<std::filesystem::path> files;
  for (const char *folder : {SOURCE_ROOT "/tools/bench/kernels", SOURCE_ROOT "/tests/gpu_kernels"})
    for (const std::filesystem::path &file : std::filesystem::directory_iterator(folder))
      if (file.extension() == ".cl") files.insert(file);
  return files;
}

class InstructionRatios {
public:
  explicit InstructionRatios(const char *vendor) : vendor_(vendor) {}

  void add(const std::filesystem::path &kernel, size_t ours, size_t theirs) {
    const double ratio = static_cast<double>(ours) / static_cast<double>(theirs);
    fmt::print("{:<18} {:>5} instructions, {} {:>5}: {:.2f}\n", kernel.stem().string(), ours, vendor_, theirs, ratio);
    EXPECT_LE(ratio, 1.5) << kernel;
    logarithms_ += std::log(ratio);
    ++count_;
  }

  void expectToBeNearOne() const {
    const double mean = std::exp(logarithms_ / count_);
    fmt::print("Geometric mean of the ratio over {} kernels: {:.2f}\n", count_, mean);
    EXPECT_LE(mean, 1.1);
  }

private:
  const char *vendor_;
  double logarithms_ = 0;
  int count_ = 0;
};

} // namespace weft::test
