// The test program itself never calls OpenCL, so each child loads the library anew, in the conditions that it has set.
#pragma once

#include "harness/child.h"
#include "harness/device.h"
#include "harness/scratch_folder.h"

#include <gmock/gmock.h>

namespace weft::test {

inline std::string adding(int amount) {
  return "kernel void test(global int *x) { x[get_global_id(0)] += " + std::to_string(amount) + "; }";
}

inline void expectAdds(const Device &device, const cl::Program &program, int amount) {
  Ints values = countFrom(0, 1000);
  device.run(program, 1000, cl::NullRange, values);
  EXPECT_EQ(values, countFrom(amount, 1000));
}

/// Each amount takes a compilation of its own.
inline void expectAKernelToRun(int amount = 1) {
  Device device;
  expectAdds(device, device.build(adding(amount)), amount);
}

/// Macros in which `M40` stands for 2^40 times the text.
inline std::string doubling(const std::string &text) {
  std::string source = "#define M0 " + text + "\n";
  for (int level = 0; level < 40; ++level) {
    std::string half = " M" + std::to_string(level);
    source.append("#define M").append(std::to_string(level + 1)).append(half).append(half).append("\n");
  }
  return source;
}

/// It keeps the compiler busy for far longer than a test.
inline std::string endlessSource() { return doubling("") + "M40"; }

/// The log of a build that must fail.
inline std::string refusalOf(const std::string &source) try {
  Device().build(source);
  return "it was built";
} catch (const std::runtime_error &error) {
  return error.what();
}

} // namespace weft::test
