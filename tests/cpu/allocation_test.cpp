#include "harness/device.h"

#include <gtest/gtest.h>

#include <atomic>

namespace {

std::atomic<size_t> allocations;

} // namespace

void *operator new(size_t size) {
  ++allocations;
  if (void *memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}

void operator delete(void *memory) noexcept { std::free(memory); }
void operator delete(void *memory, size_t) noexcept { std::free(memory); }

namespace weft::test {
namespace {

TEST(Process, ASteadyStreamOfLaunchesAllocatesNothing) {
  Device device;
  cl::Kernel kernel(device.build("kernel void test(global int *x, int n, image1d_t image, sampler_t how) {"
                                 "  x[get_global_id(0)] = read_imagei(image, how, n).x; }"),
                    "test");
  cl::Buffer buffer(device.context, 0, 64 * sizeof(int));
  cl::Image1D image(device.context, 0, cl::ImageFormat(CL_R, CL_SIGNED_INT32), 64);
  kernel.setArg(0, buffer);
  kernel.setArg(2, image);
  kernel.setArg(3, cl::Sampler(device.context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST));
  auto launch = [&](int count) {
    for (int index = 0; index < count; ++index) {
      cl::Event event;
      kernel.setArg(1, index);
      device.queue.enqueueNDRangeKernel(kernel, cl::NullRange, 64, cl::NullRange, nullptr, &event);
    }
  };

  // The gate makes the queue deeper than it will be again.
  cl::UserEvent gate(device.context);
  std::vector<cl::Event> waits{gate};
  device.queue.enqueueMarkerWithWaitList(&waits);
  size_t before = allocations;
  launch(1000);
  ASSERT_GT(allocations, before) << "the library's allocations are not counted";
  gate.setStatus(CL_COMPLETE);
  device.queue.finish();

  // The driver sees only as many commands at once as outrun its threads, so its spares may take a few rounds to grow.
  size_t fewest = SIZE_MAX;
  for (int round = 0; round < 20; ++round) {
    before = allocations;
    launch(100);
    device.queue.finish();
    fewest = std::min(fewest, allocations - before);
  }
  EXPECT_EQ(fewest, 0);
}

} // namespace
} // namespace weft::test
