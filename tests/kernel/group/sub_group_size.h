// For tests that run with the device's own sub-group size, written as 0, and with each that a kernel may require.
#pragma once

#include "harness/device.h"

#include <string>

namespace weft::test {

/// The device's own size is the width of its vectors, which it also gives as the best multiple for groups.
inline unsigned subGroupSize(const Device &device, unsigned required) {
  return required ? required : device.device.getInfo<CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE>();
}

inline std::string sizeAttribute(unsigned required) {
  return required ? "__attribute__((intel_reqd_sub_group_size(" + std::to_string(required) + ")))" : "";
}

#define INSTANTIATE_FOR_SUB_GROUP_SIZES(Suite)                                                                         \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(0, 4, 8, 16, 32), [](const auto &info) {                           \
    return info.param ? "required" + std::to_string(info.param) : "native";                                            \
  })

} // namespace weft::test
