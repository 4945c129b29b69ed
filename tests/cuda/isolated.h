// Tests that steer or watch the stand-in. Each has a process of its own, since devices are found once and faults last.
#pragma once

#include "devices/cuda/api.h"
#include "harness/device.h"

#include <dlfcn.h>
#include <gmock/gmock.h>

namespace weft::test {

using cuda::Result;

inline const std::string storeSource = "kernel void test(global int *x, long index) { x[index] = 7; }";

/// Runs `body` with the GPUs and then the CPU as devices. The log must match `logged`.
inline void isolated(const std::string &logged, const std::function<void()> &body) {
  auto child = [&] {
    setenv("WEFT_DEVICES", "cuda cpu", 1);
    setenv("WEFT_LOG", "1", 1);
    body();
    std::_Exit(testing::Test::HasFailure());
  };
  EXPECT_EXIT(child(), testing::ExitedWithCode(0), logged);
}

inline void inject(const std::string &function, Result result) {
  setenv(("STAND_IN_FAIL_" + function).c_str(), std::to_string(static_cast<int>(result)).c_str(), 1);
}

template <class Function> Function *standIn(const char *name) {
  return reinterpret_cast<Function *>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), name));
}

inline std::vector<cl::Device> allDevices() {
  std::vector<cl::Device> devices;
  cl::Platform::getDefault().getDevices(CL_DEVICE_TYPE_ALL, &devices);
  return devices;
}

inline void expectToWork(const cl::Device &chosen) {
  Device device(chosen);
  Ints x(1);
  device.run(device.build(storeSource), 1, 1, x, cl_long{0});
  EXPECT_EQ(x[0], 7);
}

} // namespace weft::test
