#include "api/contract.h"

#include <future>
#include <thread>

// The headers declare this call of OpenCL 1.0 only under a macro, which would not reach the precompiled ones.
extern "C" cl_int clSetCommandQueueProperty(cl_command_queue, cl_command_queue_properties, cl_bool,
                                            cl_command_queue_properties *);

namespace weft::test {
namespace {

using testing::ElementsAre;
using Waits = std::vector<cl::Event>;

/// The statuses that an event's callbacks get, up to the one for completion.
class Witness {
public:
  void watch(cl::Event &event, cl_int status) {
    auto note = [](cl_event, cl_int reached, void *self) { static_cast<Witness *>(self)->seen_.push_back(reached); };
    auto conclude = [](cl_event, cl_int reached, void *self) {
      auto &witness = *static_cast<Witness *>(self);
      witness.seen_.push_back(reached);
      std::exchange(witness.ended_, {}).set_value();
    };
    event.setCallback(status, status == CL_COMPLETE ? +conclude : +note, this);
  }

  Ints seen() {
    end_.wait();
    return seen_;
  }

private:
  Ints seen_;
  std::promise<void> ended_;
  std::future<void> end_ = ended_.get_future();
};

TEST_P(Contract, AnEventDescribesItsCommandAndCanBeWaitedForTwice) {
  cl::Event event;
  queue.enqueueFillBuffer(buffer({0}), 1, 0, 4, nullptr, &event);
  event.wait();
  event.wait();
  EXPECT_EQ(statusOf(event), CL_COMPLETE);
  EXPECT_EQ(event.getInfo<CL_EVENT_COMMAND_TYPE>(), CL_COMMAND_FILL_BUFFER);
  EXPECT_EQ(event.getInfo<CL_EVENT_COMMAND_QUEUE>()(), queue());
  EXPECT_EQ(event.getInfo<CL_EVENT_REFERENCE_COUNT>(), 1);
  EXPECT_CODE(CL_PROFILING_INFO_NOT_AVAILABLE, event.getProfilingInfo<CL_PROFILING_COMMAND_END>());
}

TEST_P(Contract, ProfilingTimesAreInOrderOnTheDevicesTimer) {
  cl::CommandQueue timed(context, device, CL_QUEUE_PROFILING_ENABLE);
  cl::Event event;
  cl_ulong before = device.getDeviceAndHostTimer().first;
  timed.enqueueFillBuffer(cl::Buffer(context, 0, 1 << 20), 1, 0, 1 << 20, nullptr, &event);
  event.wait();
  std::array times{before,
                   event.getProfilingInfo<CL_PROFILING_COMMAND_QUEUED>(),
                   event.getProfilingInfo<CL_PROFILING_COMMAND_SUBMIT>(),
                   event.getProfilingInfo<CL_PROFILING_COMMAND_START>(),
                   event.getProfilingInfo<CL_PROFILING_COMMAND_END>(),
                   device.getDeviceAndHostTimer().first};
  EXPECT_TRUE(std::ranges::is_sorted(times)) << testing::PrintToString(times);
}

TEST_P(Contract, AUserEventHoldsBackItsDependantsThoughTheListChanges) {
  cl::Buffer target = buffer({0});
  cl::UserEvent gate(context);
  cl::Event held;
  Waits waits{gate};
  queue.enqueueFillBuffer(target, 1, 0, 4, &waits, &held);
  waits = {cl::UserEvent(context)};
  int value = -1;
  cl::CommandQueue(context, device).enqueueReadBuffer(target, CL_TRUE, 0, 4, &value);
  EXPECT_EQ(value, 0);
  EXPECT_GT(statusOf(held), CL_RUNNING);
  gate.setStatus(CL_COMPLETE);
  EXPECT_EQ(read(target), Ints{1});
  EXPECT_CODE(CL_INVALID_OPERATION, gate.setStatus(CL_COMPLETE));
}

TEST_P(Contract, FailureReachesDependantsAndCallbacksAndTheQueueGoesOn) {
  cl::Buffer target = buffer({0});
  cl::UserEvent gate(context);
  cl::Event direct, indirect;
  Waits waits{gate};
  queue.enqueueFillBuffer(target, 1, 0, 4, &waits, &direct);
  queue.enqueueFillBuffer(target, 2, 0, 4, nullptr, &indirect);
  Witness witness;
  witness.watch(indirect, CL_COMPLETE);
  gate.setStatus(-77);
  EXPECT_CODE(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, indirect.wait());
  EXPECT_EQ(statusOf(gate), -77);
  EXPECT_LT(statusOf(direct), 0);
  EXPECT_THAT(witness.seen(), ElementsAre(testing::Lt(0)));
  int value = 0;
  EXPECT_CODE(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
              queue.enqueueReadBuffer(target, CL_TRUE, 0, 4, &value, &waits));
  EXPECT_EQ(read(target), Ints{0});
}

TEST_P(Contract, AFailedCommandDoesNotLetLaterOnesOvertakeEarlierOnes) {
  cl::UserEvent slow(context), bad(context);
  cl::Event first, second;
  Waits onSlow{slow}, onBad{bad};
  queue.enqueueMarkerWithWaitList(&onSlow, &first);
  queue.enqueueMarkerWithWaitList(&onBad, &second);
  bad.setStatus(-1);
  EXPECT_GT(statusOf(second), CL_COMPLETE);
  slow.setStatus(CL_COMPLETE);
  queue.finish();
  EXPECT_EQ(statusOf(first), CL_COMPLETE);
  EXPECT_LT(statusOf(second), 0);
}

TEST_P(Contract, CallbacksFireInTheOrderOfTheStatusesEvenIfLate) {
  cl::UserEvent gate(context);
  cl::Event event;
  Waits waits{gate};
  queue.enqueueMarkerWithWaitList(&waits, &event);
  Witness early, late;
  for (cl_int status : {CL_COMPLETE, CL_SUBMITTED, CL_RUNNING}) early.watch(event, status);
  gate.setStatus(CL_COMPLETE);
  event.wait();
  for (cl_int status : {CL_SUBMITTED, CL_RUNNING, CL_COMPLETE}) late.watch(event, status);
  EXPECT_THAT(early.seen(), ElementsAre(CL_SUBMITTED, CL_RUNNING, CL_COMPLETE));
  EXPECT_THAT(late.seen(), ElementsAre(CL_SUBMITTED, CL_RUNNING, CL_COMPLETE));
}

TEST_P(Contract, CommandsProgressWithNoFlushAndNobodyWaiting) {
  for (int round = 0; round < 20; ++round) {
    cl::Event event;
    queue.enqueueFillBuffer(buffer({0}), 1, 0, 4, nullptr, &event);
    Witness witness;
    witness.watch(event, CL_COMPLETE);
    EXPECT_THAT(witness.seen(), ElementsAre(CL_COMPLETE));
  }
}

TEST_P(Contract, ARefusedEnqueueLeavesTheOutputEventAlone) {
  cl::UserEvent sentinel(context);
  cl_event output = sentinel(), invalid = nullptr;
  EXPECT_EQ(clEnqueueMarkerWithWaitList(queue(), 1, &invalid, &output), CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_EQ(clEnqueueMarkerWithWaitList(queue(), 0, &invalid, &output), CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_EQ(output, sentinel());
}

TEST_P(Contract, AnOutOfOrderQueueOvertakesUntilABarrier) {
  cl::CommandQueue loose(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl::Buffer target = buffer({0, 0});
  cl::UserEvent gate(context);
  cl::Event overtaker, marker, behind;
  Waits waits{gate};
  loose.enqueueFillBuffer(target, 1, 0, 4, &waits);
  loose.enqueueMarkerWithWaitList(nullptr, &marker);
  loose.enqueueFillBuffer(target, 2, 4, 4, nullptr, &overtaker);
  loose.enqueueBarrierWithWaitList();
  loose.enqueueCopyBuffer(target, target, 0, 4, 4, nullptr, &behind);
  overtaker.wait();
  EXPECT_GT(statusOf(marker), CL_COMPLETE);
  EXPECT_GT(statusOf(behind), CL_COMPLETE);
  gate.setStatus(CL_COMPLETE);
  loose.finish();
  EXPECT_THAT(read(target), ElementsAre(1, 1));
}

TEST_P(Contract, DeprecatedWaitsAndMarkersStillOrderCommands) {
  cl::CommandQueue loose(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl::UserEvent gate(context);
  cl::Event marker;
  ASSERT_EQ(clEnqueueWaitForEvents(loose(), 1, &gate()), CL_SUCCESS);
  ASSERT_EQ(clEnqueueBarrier(loose()), CL_SUCCESS);
  ASSERT_EQ(clEnqueueMarker(loose(), &marker()), CL_SUCCESS);
  EXPECT_GT(statusOf(marker), CL_COMPLETE);
  gate.setStatus(CL_COMPLETE);
  marker.wait();
}

TEST_P(Contract, FinishingAQueueDrivesAnUnflushedOneThatItWaitsFor) {
  cl::CommandQueue other(context, device);
  cl::Buffer target = buffer({0, 0});
  Waits filled(1);
  other.enqueueFillBuffer(target, 3, 0, 4, nullptr, filled.data());
  queue.enqueueCopyBuffer(target, target, 0, 4, 4, &filled);
  EXPECT_THAT(read(target), ElementsAre(3, 3));
}

TEST_P(Contract, AVeryLongChainEndsWithoutRecursion) {
  for (cl_int status : {CL_COMPLETE, -1}) {
    cl::UserEvent gate(context);
    cl::Event last;
    Waits waits{gate};
    queue.enqueueMarkerWithWaitList(&waits);
    for (int link = 0; link < 50'000; ++link) queue.enqueueMarkerWithWaitList(nullptr, &last);
    gate.setStatus(status);
    queue.finish();
    EXPECT_EQ(statusOf(last), status ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_COMPLETE);
  }
}

TEST_P(Contract, AMarkerFollowsAllThatAnEarlierMarkerDoesAndAllSince) {
  cl::CommandQueue loose(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  std::array gates{cl::UserEvent(context), cl::UserEvent(context), cl::UserEvent(context)};
  std::array<cl::Event, 3> held, markers;
  for (size_t index = 0; index < gates.size(); ++index) {
    Waits waits{gates[index]};
    loose.enqueueMarkerWithWaitList(&waits, &held[index]);
    loose.enqueueMarkerWithWaitList(nullptr, &markers[index]);
  }
  gates[2].setStatus(CL_COMPLETE);
  gates[0].setStatus(CL_COMPLETE);
  cl::WaitForEvents({held[2], markers[0]});
  EXPECT_GT(statusOf(markers[2]), CL_COMPLETE);
  gates[1].setStatus(CL_COMPLETE);
  loose.finish();
  for (const cl::Event &marker : markers) EXPECT_EQ(statusOf(marker), CL_COMPLETE);
}

TEST_P(Contract, ACallbackMayWaitForALockThatIsHeldWhileThousandsMoreAreRegistered) {
  struct Count {
    std::mutex mutex;
    int calls = 0;
  } count;
  cl::UserEvent event(context);
  event.setStatus(CL_COMPLETE);
  auto add = [](cl_event, cl_int, void *state) {
    std::lock_guard lock(static_cast<Count *>(state)->mutex);
    ++static_cast<Count *>(state)->calls;
  };
  std::unique_lock lock(count.mutex);
  for (int index = 0; index < 10'000; ++index) event.setCallback(CL_COMPLETE, add, &count);
  lock.unlock();
  Witness witness;
  witness.watch(event, CL_COMPLETE);
  witness.seen();
  EXPECT_EQ(count.calls, 10'000);
}

TEST_P(Contract, ManyThreadsShareAQueueOrUseTheirOwn) {
  std::vector<std::jthread> threads;
  threads.reserve(6);
  for (int index = 0; index < 6; ++index)
    threads.emplace_back([&, index] {
      cl::CommandQueue mine = index % 2 ? queue : cl::CommandQueue(context, device);
      size_t size = index < 3 ? 4 : 1 << 19;
      cl::Buffer target(context, 0, size);
      for (int round = 0, value = -1; round < 200; ++round) {
        mine.enqueueFillBuffer(target, round, 0, size);
        mine.enqueueReadBuffer(target, CL_TRUE, size - 4, 4, &value);
        ASSERT_EQ(value, round);
      }
    });
}

TEST_P(Contract, QueueHintsAreListedByThePlatformKeptAndChecked) {
  std::string extensions = cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_EXTENSIONS>();
  EXPECT_THAT(extensions, testing::HasSubstr("cl_khr_priority_hints"));
  EXPECT_THAT(extensions, testing::HasSubstr("cl_khr_throttle_hints"));
  std::vector<cl_queue_properties> hints{CL_QUEUE_PRIORITY_KHR, CL_QUEUE_PRIORITY_LOW_KHR, CL_QUEUE_THROTTLE_KHR,
                                         CL_QUEUE_THROTTLE_HIGH_KHR, 0};
  queue = cl::CommandQueue(clCreateCommandQueueWithProperties(context(), device(), hints.data(), nullptr));
  EXPECT_EQ(queue.getInfo<CL_QUEUE_PROPERTIES_ARRAY>(), hints);
  for (size_t position : {1, 3}) {
    std::vector<cl_queue_properties> bad = hints;
    bad[position] = 3;
    cl_int status = CL_SUCCESS;
    clCreateCommandQueueWithProperties(context(), device(), bad.data(), &status);
    EXPECT_EQ(status, CL_INVALID_VALUE);
  }
}

TEST_P(Contract, AQueueThatBecomesOrderedPutsLaterCommandsBehindAllEarlierOnes) {
  queue = cl::CommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl::Buffer data = buffer({0});
  cl::UserEvent gate(context);
  std::vector<cl::Event> waits{gate};
  queue.enqueueFillBuffer(data, 1, 0, 4, &waits);
  cl_command_queue_properties previous = 0;
  ASSERT_EQ(clSetCommandQueueProperty(queue(), CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_FALSE, &previous),
            CL_SUCCESS);
  EXPECT_EQ(previous, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl::Event later;
  queue.enqueueFillBuffer(data, 2, 0, 4, nullptr, &later);
  EXPECT_EQ(statusOf(later), CL_QUEUED);
  gate.setStatus(CL_COMPLETE);
  EXPECT_EQ(read(data), Ints{2});
}

} // namespace
} // namespace weft::test
