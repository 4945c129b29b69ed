#include "fresh_process.h"

#include <future>

namespace weft::test {
namespace {

/// Nothing waits for the command, so only the library's threads can run it and call back.
void expectThreadsToWork(const Device &device) {
  cl::Event filled;
  device.queue.enqueueFillBuffer(cl::Buffer(device.context, 0, 4096), 0, 0, 4096, nullptr, &filled);
  auto *status = new std::promise<cl_int>;
  std::future<cl_int> result = status->get_future();
  filled.setCallback(
      CL_COMPLETE,
      [](cl_event, cl_int reached, void *promise) {
        std::unique_ptr<std::promise<cl_int>>(static_cast<std::promise<cl_int> *>(promise))->set_value(reached);
      },
      status);
  EXPECT_EQ(result.get(), CL_COMPLETE);
}

TEST(Fork, AChildUsesWhatItInheritedAndMakesItsOwn) {
  inChild([] {
    Device device;
    cl::Program program = device.build(adding(1));
    auto use = [&](int amount) {
      expectAdds(device, program, 1);
      expectThreadsToWork(device);
      expectAKernelToRun(amount);
    };
    use(2);
    inChild([&] {
      use(3);
      inChild([&] { use(4); });
    });
    use(5);
  });
}

TEST(Fork, WhatIsPendingGoesOnInTheParentAndHasFailedInTheChild) {
  inChild([] {
    Device device;
    cl::Program program = device.build(adding(1));
    cl::UserEvent gate(device.context);
    std::vector<cl::Event> waits{gate};
    cl::Event pending;
    device.queue.enqueueMarkerWithWaitList(&waits, &pending);
    inChild([&] {
      EXPECT_CODE(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, pending.wait());
      device.queue.finish();
      expectAdds(device, program, 1);
    });
    gate.setStatus(CL_COMPLETE);
    EXPECT_CODE(CL_SUCCESS, pending.wait());
  });
}

TEST(Fork, MayComeWhileTheLibrarysThreadsAreBusy) {
  inChild([] {
    Device device;
    cl::Program program = device.build(adding(1));
    expectAdds(device, program, 1);
    cl::Buffer counter(device.context, 0, sizeof(int));
    device.queue.enqueueFillBuffer(counter, 0, 0, sizeof(int));
    cl::Kernel kernel(program, "test");
    kernel.setArg(0, counter);
    constexpr int rounds = 200, launches = 500;
    for (int round = 0; round < rounds && !testing::Test::HasFailure(); ++round) {
      for (int launch = 0; launch < launches; ++launch) {
        cl::Event event;
        device.queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1, cl::NullRange, nullptr, &event);
      }
      device.queue.flush();
      inChild([&] { expectAdds(device, program, 1); });
    }
    int count = 0;
    device.queue.enqueueReadBuffer(counter, CL_TRUE, 0, sizeof count, &count);
    EXPECT_EQ(count, rounds * launches);
  });
}

TEST(Fork, AGpuStaysWithTheParent) {
  inChild([] {
    setenv("WEFT_DEVICES", "cuda", 1);
    Device device;
    cl::Program program = device.build(adding(1));
    inChild([&] {
      EXPECT_CODE(CL_DEVICE_NOT_AVAILABLE, device.queue.finish());
      EXPECT_CODE(CL_DEVICE_NOT_AVAILABLE, cl::Context(device.device));
    });
    expectAdds(device, program, 1);
  });
}

} // namespace
} // namespace weft::test
