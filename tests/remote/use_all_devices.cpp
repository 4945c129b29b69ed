// For discovery.sh, which starts the servers.
#include "harness/device.h"

#include <gtest/gtest.h>

namespace weft::test {
namespace {

TEST(Discovered, ThreeServersWorkInOneContext) {
  std::vector<cl::Device> devices;
  cl::Platform::getDefault().getDevices(CL_DEVICE_TYPE_ALL, &devices);
  ASSERT_EQ(devices.size(), 3);
  cl::Context context(devices);
  int value = 1;
  cl::Buffer data(context, CL_MEM_COPY_HOST_PTR, sizeof value, &value);
  cl::Kernel kernel(cl::Program(context, "kernel void triple(global int *x) { *x *= 3; }", true), "triple");
  kernel.setArg(0, data);
  for (const cl::Device &device : devices) {
    cl::CommandQueue queue(context, device);
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1);
    queue.finish();
  }
  cl::CommandQueue(context).enqueueReadBuffer(data, CL_TRUE, 0, sizeof value, &value);
  EXPECT_EQ(value, 27);
}

} // namespace
} // namespace weft::test
