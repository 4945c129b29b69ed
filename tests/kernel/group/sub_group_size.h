// For tests that run with the device's own sub-group size, written as 0, and with each that a kernel may require.
#pragma once

#include "harness/device.h"

#include <string>

namespace weft::test {

inline unsigned subGroupSize(const Device &device, unsigned required) {
  if (required) return required;
  cl::Kernel kernel(device.build("kernel void test() {}"), "test");
  return kernel.getSubGroupInfo<CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE>(device.device, cl::NDRange(64));
}

inline std::string sizeAttribute(unsigned required) {
  return required ? "__attribute__((intel_reqd_sub_group_size(" + std::to_string(required) + ")))" : "";
}

#define INSTANTIATE_FOR_SUB_GROUP_SIZES(Suite)                                                                         \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(0, 4, 8, 16, 32), [](const auto &info) {                           \
    return info.param ? "required" + std::to_string(info.param) : "native";                                            \
  })

} // namespace weft::test
