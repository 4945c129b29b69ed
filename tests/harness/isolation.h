// For tests of a GPU's driver that each need a process of their own, since devices are found once and faults last.
#pragma once

#include "harness/device.h"

#include <gmock/gmock.h>

namespace weft::test {

/// Runs `body` with the driver's GPUs and then the CPU as devices. The log must match `logged`.
inline void isolatedOn(const std::string &driver, const std::string &logged, const std::function<void()> &body) {
  auto child = [&] {
    setenv("WEFT_DEVICES", (driver + " cpu").c_str(), 1);
    setenv("WEFT_LOG", "1", 1);
    body();
    std::_Exit(testing::Test::HasFailure());
  };
  EXPECT_EXIT(child(), testing::ExitedWithCode(0), logged);
}

inline std::vector<cl::Device> allDevices() {
  std::vector<cl::Device> devices;
  cl::Platform::getDefault().getDevices(CL_DEVICE_TYPE_ALL, &devices);
  return devices;
}

} // namespace weft::test
