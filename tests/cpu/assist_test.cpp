// cl_weft_assist.
#include "harness/command_buffer.h"

#include <gmock/gmock.h>

#include <atomic>

namespace weft::test {
namespace {

constexpr cl_ulong millisecond = 1'000'000;
constexpr size_t items = 8;

/// A kernel `test(flag, seen)`. It counts the groups that have seen the flag, which the host sets.
class Assist : public testing::Test {
protected:
  void build(const std::string &body) {
    kernel_ = cl::Kernel(device.build("kernel void test(volatile global int *flag, global int *seen) {" + body + "}"),
                         "test");
    kernel_.setArg(0, static_cast<void *>(&flag));
    kernel_.setArg(1, static_cast<void *>(&seen));
  }

  cl::Event launch(size_t groups) const {
    cl::Event event;
    device.queue.enqueueNDRangeKernel(kernel_, cl::NullRange, groups * items, items, nullptr, &event);
    return event;
  }

  /// The thread sets the flag when it comes back.
  bool returnsBeforeTheEnd(size_t groups, cl_ulong limit = millisecond) {
    flag = seen = 0;
    const cl::Event event = launch(groups);
    check(extensions().clAssistEventWEFT(event(), limit));
    flag = 1;
    event.wait();
    return seen > 0;
  }

  Device device;
  std::atomic<int> flag = 1;
  int seen = 0;

private:
  cl::Kernel kernel_;
};

TEST_F(Assist, TheCallerRunsShortKernelsThatNothingHasFlushed) {
  build("if (get_local_id(0) == 0) ++*seen;");
  int ended = 0;
  for (int round = 0; round < 100; ++round) {
    const cl::Event event = launch(1);
    check(extensions().clAssistEventWEFT(event(), 1000 * millisecond));
    ended += event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() == CL_COMPLETE;
    event.wait();
  }
  // A worker may have taken some, and more of them on a busy machine.
  EXPECT_GT(ended, 25);
  EXPECT_EQ(seen, 100);
}

TEST_F(Assist, AKernelThatWaitsIsLeftToTheWorkers) {
  build("while (!*flag) {} *seen = 1;");
  EXPECT_TRUE(returnsBeforeTheEnd(1));
  for (int round = 0; round < 3; ++round) launch(1).wait();
  EXPECT_TRUE(returnsBeforeTheEnd(1));
  EXPECT_TRUE(returnsBeforeTheEnd(1, CL_ULONG_MAX));
}

/// Without the flag, a work-item does that many steps.
std::string working(cl_uint steps) {
  return "uint x = get_global_id(0); for (uint step = *flag ? 0 : " + std::to_string(steps) +
         "; step; step--) x = x * x + step; if ((*flag || x == 12345) && get_local_id(0) == 0) atomic_inc(seen);";
}

TEST_F(Assist, AKernelThatHasNeverRunIsLeftToTheWorkers) {
  build(working(100'000'000));
  EXPECT_TRUE(returnsBeforeTheEnd(1));
}

TEST_F(Assist, TheCallerLeavesALongLaunchOfAKernelThatWasShort) {
  constexpr size_t groups = 1 << 16;
  // The workers go on until the flag is set, and must not get far if this thread is late.
  build(working(100'000 * device.device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()));
  for (int round = 0; round < 3; ++round) launch(groups).wait();
  ASSERT_TRUE(returnsBeforeTheEnd(groups));
  // A thread that ran its first claim to the end would have done thousands.
  EXPECT_GT(seen, groups - groups / 16);
}

TEST_F(Assist, AnEventThatNoDeviceHoldsReturnsAtOnce) {
  cl::UserEvent gate(device.context);
  const std::vector<cl::Event> waits{gate};
  cl::Event marker;
  device.queue.enqueueMarkerWithWaitList(&waits, &marker);
  for (cl_event event : {gate(), marker()}) EXPECT_EQ(extensions().clAssistEventWEFT(event, CL_ULONG_MAX), CL_SUCCESS);
  gate.setStatus(CL_COMPLETE);
  marker.wait();
  EXPECT_EQ(extensions().clAssistEventWEFT(nullptr, 0), CL_INVALID_EVENT);
}

} // namespace
} // namespace weft::test
