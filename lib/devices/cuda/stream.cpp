#include "devices/cuda/stream.h"

#include "devices/cuda/executor.h"
#include "support/clock.h"
#include "support/current_error.h"
#include "support/thread.h"

#include <deque>

namespace weft::cuda {
namespace {

struct Task final : driver::Fence {
  enum class State { Waiting, Issued, Finished };

  Task(const driver::Command &command, driver::Observer &observer)
      : command(command), observer(observer), needsHost(Executor::needsHost(command)) {}
  void assist() override {}

  const driver::Command &command;
  driver::Observer &observer;
  const bool needsHost;
  SmallVector<Ref<Task>, 4> waits;
  State state = State::Waiting;
  driver::Completion completion; ///< Its error may be set before it has finished.
  StreamHandle stream = nullptr;
  OwnedEvent start, end; ///< While it is issued. `start` only if it is timed.
};

class Lane {
public:
  Lane(Gpu &gpu, Schedule &schedule) : gpu_(gpu), schedule_(schedule), executor_(gpu) {}

  void add(Ref<Task> task) {
    std::lock_guard lock(schedule_.mutex);
    tasks_.push_back(std::move(task));
    issueWhatIsReady();
    changed_.notify_one();
  }

  void close() {
    std::lock_guard lock(schedule_.mutex);
    isClosed_ = true;
    changed_.notify_one();
  }

  /// The body of the stream's thread.
  void serve() {
    std::unique_lock lock(schedule_.mutex);
    while (true) {
      changed_.wait(lock, [&] { return isClosed_ || !tasks_.empty(); });
      if (tasks_.empty()) return;
      Ref<Task> task = tasks_.front();
      complete(*task, lock);
      tasks_.pop_front();
      if (issued_) --issued_;
      issueWhatIsReady();
    }
  }

private:
  static bool isReady(const Task &task) {
    return !task.needsHost && std::ranges::all_of(task.waits, [](const Ref<Task> &earlier) {
      return earlier->state != Task::State::Waiting && !earlier->completion.error;
    });
  }

  void issueWhatIsReady() noexcept {
    for (; issued_ < tasks_.size() && isReady(*tasks_[issued_]); ++issued_) issue(*tasks_[issued_]);
  }

  void issue(Task &task) noexcept {
    task.state = Task::State::Issued;
    task.stream = executor_.stream();
    try {
      Current current(gpu_);
      for (const Ref<Task> &earlier : task.waits)
        if (earlier->state == Task::State::Issued && earlier->stream != task.stream)
          check(api().streamWaitEvent(task.stream, earlier->end.get(), 0), "wait for another queue");
      bool isTimed = task.observer.isTimed();
      task.end = createEvent(gpu_, isTimed);
      if (isTimed) {
        task.start = createEvent(gpu_, true);
        task.completion.startTime = hostTime();
        check(api().eventRecord(task.start.get(), task.stream), "record an event");
      }
      executor_.execute(task.command);
      check(api().eventRecord(task.end.get(), task.stream), "record an event");
    } catch (const std::exception &) {
      task.completion.error = currentError();
    }
  }

  /// Sees the first task to its end. The lock is held before and after.
  void complete(Task &task, std::unique_lock<std::mutex> &lock) {
    driver::Completion completion = awaitTurn(task, lock);
    bool isIssued = task.state == Task::State::Issued;
    lock.unlock();
    if (!completion.error) task.observer.started();
    conclude(task, isIssued, completion);
    task.observer.finished(completion);

    lock.lock();
    task.completion = completion;
    lastEnd_ = completion.endTime;
    task.state = Task::State::Finished;
    task.waits.clear();
    task.start = {};
    task.end = {};
    schedule_.commandFinished.notify_all();
  }

  /// A command must not be reported before those that it waits for. The result has the earliest possible start.
  driver::Completion awaitTurn(Task &task, std::unique_lock<std::mutex> &lock) {
    for (const Ref<Task> &earlier : task.waits)
      schedule_.commandFinished.wait(lock, [&] { return earlier->state == Task::State::Finished; });
    issueWhatIsReady();
    driver::Completion completion = task.completion;
    completion.startTime = std::max(completion.startTime, lastEnd_);
    for (const Ref<Task> &earlier : task.waits) {
      completion.startTime = std::max(completion.startTime, earlier->completion.endTime);
      if (earlier->completion.error)
        completion.error.emplace(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "an event that it waits for failed");
    }
    return completion;
  }

  void conclude(const Task &task, bool isIssued, driver::Completion &completion) noexcept {
    std::optional<Current> current;
    try {
      current.emplace(gpu_);
      if (!completion.error) isIssued ? awaitGpu(task, completion) : runOnHost(task, completion);
    } catch (const std::exception &) {
      completion.error = currentError();
    }
    // What was enqueued before a failure may still use the command's memory.
    if (completion.error && current) api().streamSynchronize(executor_.stream());
  }

  /// The GPU measures how long the command took. When it started is known only within bounds.
  static void awaitGpu(const Task &task, driver::Completion &completion) {
    waitFor(task.end.get());
    if (!task.start.get()) return;
    float milliseconds = 0;
    check(api().eventElapsedTime(&milliseconds, task.start.get(), task.end.get()), "time a command");
    completion.endTime = std::min(completion.startTime + static_cast<uint64_t>(milliseconds * 1e6), hostTime());
  }

  void runOnHost(const Task &task, driver::Completion &completion) {
    // After a fault, this fails.
    check(api().streamSynchronize(executor_.stream()), "use the GPU");
    completion.startTime = hostTime();
    executor_.execute(task.command);
    completion.endTime = hostTime();
  }

  Gpu &gpu_;
  Schedule &schedule_;
  Executor executor_;

  std::condition_variable changed_;
  std::deque<Ref<Task>> tasks_;
  size_t issued_ = 0; ///< How many of the first tasks are.
  uint64_t lastEnd_ = 0;
  bool isClosed_ = false;
};

class Stream final : public driver::Stream {
public:
  Stream(Gpu &gpu, Schedule &schedule) : lane_(std::make_shared<Lane>(gpu, schedule)) {
    startThread("weft-cuda", [lane = lane_] { lane->serve(); });
  }
  ~Stream() override { lane_->close(); }

  Ref<driver::Fence> submit(const driver::Command &command, std::span<driver::Fence *const> waits,
                            driver::Observer &observer) override {
    Ref<Task> task = makeRef<Task>(command, observer);
    for (driver::Fence *earlier : waits) task->waits.append(Ref<Task>(static_cast<Task &>(*earlier)));
    lane_->add(task);
    return task;
  }

  void flush() noexcept override {}

private:
  const std::shared_ptr<Lane> lane_;
};

} // namespace

std::unique_ptr<driver::Stream> createStream(Gpu &gpu, Schedule &schedule) {
  return std::make_unique<Stream>(gpu, schedule);
}

} // namespace weft::cuda
