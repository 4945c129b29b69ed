// Tests that steer or watch the stand-in.
#pragma once

#include "devices/cuda/api.h"
#include "harness/isolation.h"

#include <dlfcn.h>

namespace weft::test {

using cuda::Result;

inline const std::string storeSource = "kernel void test(global int *x, long index) { x[index] = 7; }";

inline void isolated(const std::string &logged, const std::function<void()> &body) { isolatedOn("cuda", logged, body); }

inline void inject(const std::string &function, Result result) {
  setenv(("STAND_IN_FAIL_" + function).c_str(), std::to_string(static_cast<int>(result)).c_str(), 1);
}

template <class Function> Function *standIn(const char *name) {
  return reinterpret_cast<Function *>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), name));
}

inline void expectToWork(const cl::Device &chosen) {
  Device device(chosen);
  Ints x(1);
  device.run(device.build(storeSource), 1, 1, x, cl_long{0});
  EXPECT_EQ(x[0], 7);
}

} // namespace weft::test
