#include "harness/failures.h"

#include "harness/command_buffer.h"

#include <gmock/gmock.h>

#include <map>
#include <mutex>

namespace weft::test {
namespace {

constexpr cl_int waitFailed = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;

class FailureTrial {
public:
  FailureTrial(const cl::Device &chosen, std::string cause, const std::function<Sabotage(const Device &)> &prepare)
      : cause_(std::move(cause)), device_(chosen) {
    device_.context = cl::Context(chosen, nullptr, hear, this);
    device_.queue = cl::CommandQueue(device_.context, chosen);
    sabotage_ = prepare(device_);
    data_ = cl::Buffer(device_.context, 0, sizeof(int));
  }

  void run(cl_command_queue_properties order) {
    queue_ = cl::CommandQueue(device_.context, device_.device, order);
    expectToWork();
    tryBlockingCalls();
    tryEvents();
    tryLaterCommands(order == 0);
  }

private:
  static void hear(const char *message, const void *, size_t, void *trial) {
    auto &self = *static_cast<FailureTrial *>(trial);
    std::lock_guard lock(self.mutex_);
    self.heard_.append(message).append("\n");
  }

  /// Returns when the command has failed, without the application having looked at it.
  cl::Event failUnseen() {
    std::unique_lock lock(mutex_);
    heard_.clear();
    lock.unlock();
    cl::Event event = sabotage_.enqueue(queue_), witness;
    // The failure of a command on another queue proves the end of this one, and reports nothing of its queue.
    std::vector<cl::Event> waits{event};
    device_.queue.enqueueMarkerWithWaitList(&waits, &witness);
    EXPECT_CODE(waitFailed, witness.wait());
    sabotage_.mend();
    lock.lock();
    EXPECT_THAT(heard_, testing::HasSubstr(cause_));
    return event;
  }

  cl::Event fill(int value) const {
    cl::Event event;
    queue_.enqueueFillBuffer(data_, value, 0, sizeof value, nullptr, &event);
    return event;
  }

  int read(const std::vector<cl::Event> &waits = {}) const {
    int value = 0;
    queue_.enqueueReadBuffer(data_, CL_TRUE, 0, sizeof value, &value, &waits);
    return value;
  }

  void expectToWork() {
    ++count_;
    EXPECT_EQ(read({fill(count_)}), count_);
    EXPECT_CODE(CL_SUCCESS, queue_.finish());
  }

  void tryBlockingCalls() {
    int value = 0, other = 0;
    cl::Image2D image(device_.context, 0, cl::ImageFormat(CL_R, CL_SIGNED_INT32), 1, 1);
    std::map<std::string, std::function<void()>> calls{
        {"clFinish", [&] { queue_.finish(); }},
        {"clEnqueueReadBuffer", [&] { read(); }},
        {"clEnqueueWriteBuffer", [&] { queue_.enqueueWriteBuffer(data_, CL_TRUE, 0, sizeof value, &value); }},
        {"clEnqueueMapBuffer", [&] { queue_.enqueueMapBuffer(data_, CL_TRUE, CL_MAP_WRITE, 0, sizeof value); }},
        {"clEnqueueReadImage", [&] { queue_.enqueueReadImage(image, CL_TRUE, {0, 0, 0}, {1, 1, 1}, 0, 0, &value); }}};
    if (device_.device.getInfo<CL_DEVICE_SVM_CAPABILITIES>())
      calls["clEnqueueSVMMemcpy"] = [&] {
        check(clEnqueueSVMMemcpy(queue_(), CL_TRUE, &value, &other, sizeof value, 0, nullptr, nullptr));
      };
    for (const auto &[name, call] : calls) {
      SCOPED_TRACE(name);
      failUnseen();
      EXPECT_EQ(codeOf(call), CL_OUT_OF_RESOURCES);
      EXPECT_EQ(data_.getInfo<CL_MEM_MAP_COUNT>(), 0);
      expectToWork();
      std::lock_guard lock(mutex_);
      EXPECT_THAT(heard_, testing::ContainsRegex(name + ": [^\n]*" + cause_));
    }
  }

  void tryEvents() {
    SCOPED_TRACE("events");
    // Waiting for the event is a report too.
    EXPECT_CODE(waitFailed, failUnseen().wait());
    expectToWork();
    EXPECT_CODE(waitFailed, read({failUnseen()}));
    expectToWork();
    // Asking for its status lets later commands run, and leaves the report to come.
    EXPECT_LT(failUnseen().getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>(), 0);
    EXPECT_CODE(CL_SUCCESS, fill(0).wait());
    EXPECT_CODE(CL_OUT_OF_RESOURCES, queue_.finish());
    expectToWork();
  }

  /// It makes no difference that these are enqueued only after the failure.
  void tryLaterCommands(bool isInOrder) {
    SCOPED_TRACE("later commands");
    CommandBuffer commands({queue_});
    commands.fill(data_, 0, 0, sizeof(int));
    commands.finalize();
    for (bool replays : {false, true}) {
      failUnseen();
      EXPECT_CODE(isInOrder ? waitFailed : CL_SUCCESS, (replays ? commands.enqueue() : fill(0)).wait());
      EXPECT_CODE(isInOrder ? CL_SUCCESS : CL_OUT_OF_RESOURCES, queue_.finish());
    }

    failUnseen();
    std::vector<cl::Event> marker(1);
    queue_.enqueueMarkerWithWaitList(nullptr, marker.data());
    int value = 0;
    device_.queue.enqueueReadBuffer(data_, CL_FALSE, 0, sizeof value, &value, &marker);
    EXPECT_CODE(CL_OUT_OF_RESOURCES, device_.queue.finish());
    EXPECT_CODE(CL_OUT_OF_RESOURCES, queue_.finish());
    expectToWork();
  }

  const std::string cause_;
  std::mutex mutex_;
  std::string heard_;
  Device device_;
  Sabotage sabotage_;
  cl::Buffer data_;
  cl::CommandQueue queue_;
  int count_ = 0;
};

} // namespace

void expectFailuresToBeReported(const cl::Device &device, const std::string &cause,
                                const std::function<Sabotage(const Device &)> &prepare) {
  FailureTrial trial(device, cause, prepare);
  trial.run(0);
  trial.run(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

} // namespace weft::test
