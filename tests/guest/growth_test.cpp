// Long runs that must not take more of the process's memory or descriptors than they need.
#include "fresh_process.h"

#include <malloc.h>
#include <sys/resource.h>

#include <atomic>
#include <thread>

namespace weft::test {
namespace {

size_t allocatedBytes() {
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

/// A few kilobytes for each command. One pointer for each pair of 4,000 commands would be 16 KB for each.
constexpr size_t bytesPerCommand = 4096, pendingCommands = 4000;

TEST(Growth, MarkersOnAnOutOfOrderQueueTakeLinearMemory) {
  inChild([] {
    Device device;
    cl::CommandQueue loose(device.context, device.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl::UserEvent gate(device.context);
    std::vector<cl::Event> waits{gate};
    const size_t before = allocatedBytes();
    for (size_t index = 0; index < pendingCommands / 2; ++index) {
      loose.enqueueMarkerWithWaitList(&waits);
      index % 8 ? loose.enqueueMarkerWithWaitList() : loose.enqueueBarrierWithWaitList();
    }
    EXPECT_LT(allocatedBytes() - before, pendingCommands * bytesPerCommand);
    gate.setStatus(CL_COMPLETE);
    loose.finish();
  });
}

TEST(Growth, MovingManyBuffersWithOneCommandTakesLinearMemory) {
  inChild([] {
    setenv("WEFT_DEVICES", "cpu-discrete", 1);
    Device device;
    std::vector<cl::Memory> buffers;
    buffers.reserve(pendingCommands);
    for (int value = 0; buffers.size() < pendingCommands; ++value)
      buffers.push_back(cl::Buffer(device.context, CL_MEM_COPY_HOST_PTR, sizeof value, &value));
    const size_t before = allocatedBytes();
    device.queue.enqueueMigrateMemObjects(buffers, 0);
    device.queue.finish();
    EXPECT_LT(allocatedBytes() - before, pendingCommands * bytesPerCommand);
  });
}

TEST(Growth, CallbacksThatFallBehindHoldTheApplicationBack) {
  inChild([] {
    static std::atomic<int> due;
    Device device;
    auto dawdle = [](cl_event, cl_int, void *) {
      std::this_thread::sleep_for(std::chrono::microseconds(1));
      --due;
    };
    int most = 0;
    for (int index = 0; index < 20'000; ++index) {
      cl::UserEvent event(device.context);
      most = std::max(most, ++due);
      event.setCallback(CL_COMPLETE, dawdle);
      event.setStatus(CL_COMPLETE);
    }
    EXPECT_LT(most, 10'000);
  });
}

TEST(Growth, ALoadedKernelHoldsNoDescriptor) {
  inChild([] {
    const rlimit few{32, 32};
    ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &few), 0);
    Device device;
    // Each program loads its own copy of the code.
    std::vector<cl::Program> programs;
    while (programs.size() < 2 * few.rlim_cur) expectAdds(device, programs.emplace_back(device.build(adding(1))), 1);
  });
}

} // namespace
} // namespace weft::test
