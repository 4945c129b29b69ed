#include "devices/common/gpu_stream.h"

#include "support/clock.h"
#include "support/current_error.h"
#include "support/thread.h"

#include <deque>

namespace weft::driver {
namespace {

struct Task final : Fence {
  enum class State { Waiting, OnGpu, Finished };

  Task(const Command &command, Observer &observer, bool needsHost)
      : command(command), observer(observer), needsHost(needsHost) {}
  void assist() override {}

  const Command &command;
  Observer &observer;
  const bool needsHost;
  SmallVector<Ref<Task>, 4> waits;
  size_t issuedWaits = 0; ///< Those at the front of `waits` that are known to have left `State::Waiting`.
  State state = State::Waiting;
  Completion completion; ///< Its error may be set before it has finished.
  std::shared_ptr<Issued> issued;
  std::vector<std::shared_ptr<Issued>> awaited; ///< What the GPU was told to wait for.
};

class Lane {
public:
  Lane(std::unique_ptr<GpuQueue> queue, Schedule &schedule) : queue_(std::move(queue)), schedule_(schedule) {}

  const GpuQueue &queue() const { return *queue_; }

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
  static bool isReady(Task &task) {
    if (task.needsHost) return false;
    for (; task.issuedWaits < task.waits.size(); ++task.issuedWaits)
      if (task.waits[task.issuedWaits]->state == Task::State::Waiting) return false;
    return std::ranges::none_of(task.waits, [](const Ref<Task> &earlier) { return bool(earlier->completion.error); });
  }

  void issueWhatIsReady() noexcept {
    for (; issued_ < tasks_.size() && isReady(*tasks_[issued_]); ++issued_) issue(*tasks_[issued_]);
  }

  void issue(Task &task) noexcept {
    task.state = Task::State::OnGpu;
    try {
      for (const Ref<Task> &earlier : task.waits)
        if (earlier->issued) task.awaited.push_back(earlier->issued);
      bool isTimed = task.observer.isTimed();
      if (isTimed) task.completion.startTime = hostTime();
      Report report = isTimed ? Report::Timed : task.observer.isAwaited() ? Report::Promptly : Report::Later;
      task.issued = queue_->issue(task.command, task.awaited, report);
    } catch (const std::exception &) {
      task.completion.error = currentError();
    }
  }

  /// Sees the first task to its end. The lock is held before and after.
  void complete(Task &task, std::unique_lock<std::mutex> &lock) {
    Completion completion = awaitTurn(task, lock);
    bool isIssued = task.state == Task::State::OnGpu;
    lock.unlock();
    if (!completion.error) task.observer.started();
    conclude(task, isIssued, completion);
    task.observer.finished(completion);

    lock.lock();
    task.completion = completion;
    lastEnd_ = completion.endTime;
    task.state = Task::State::Finished;
    task.waits.clear();
    task.awaited.clear();
    task.issued = nullptr;
    schedule_.commandFinished.notify_all();
  }

  /// A command must not be reported before those that it waits for. The result has the earliest possible start.
  Completion awaitTurn(Task &task, std::unique_lock<std::mutex> &lock) {
    for (const Ref<Task> &earlier : task.waits)
      schedule_.commandFinished.wait(lock, [&] { return earlier->state == Task::State::Finished; });
    issueWhatIsReady();
    Completion completion = task.completion;
    completion.startTime = std::max(completion.startTime, lastEnd_);
    for (const Ref<Task> &earlier : task.waits) {
      completion.startTime = std::max(completion.startTime, earlier->completion.endTime);
      if (earlier->completion.error) completion.error = failedWait;
    }
    return completion;
  }

  void conclude(const Task &task, bool isIssued, Completion &completion) noexcept {
    try {
      if (!completion.error) return isIssued ? awaitGpu(task, completion) : runWithHost(task, completion);
    } catch (const std::exception &) {
      completion.error = currentError();
    }
    try {
      // What was issued before a failure may still use the command's memory.
      queue_->drain();
    } catch (const std::exception &) { // NOLINT(bugprone-empty-catch): the first error is the one to report.
    }
  }

  /// The GPU measures how long the command took. When it started is known only within bounds.
  static void awaitGpu(const Task &task, Completion &completion) {
    if (std::optional<uint64_t> duration = task.issued->await())
      completion.endTime = std::min(completion.startTime + *duration, hostTime());
  }

  void runWithHost(const Task &task, Completion &completion) {
    queue_->drain();
    completion.startTime = hostTime();
    if (const char *warning = queue_->runWithHost(task.command)) task.observer.warn(warning);
    completion.endTime = hostTime();
  }

  const std::unique_ptr<GpuQueue> queue_;
  Schedule &schedule_;

  std::condition_variable changed_;
  std::deque<Ref<Task>> tasks_;
  size_t issued_ = 0; ///< Tasks at the front of `tasks_` that were already sent to the GPU.
  uint64_t lastEnd_ = 0;
  bool isClosed_ = false;
};

class GpuStream final : public Stream {
public:
  GpuStream(std::unique_ptr<GpuQueue> queue, Schedule &schedule)
      : lane_(std::make_shared<Lane>(std::move(queue), schedule)) {
    startThread("weft-gpu", [lane = lane_] { lane->serve(); });
  }
  ~GpuStream() override { lane_->close(); }

  Ref<Fence> submit(const Command &command, std::span<Fence *const> waits, Observer &observer) override {
    Ref<Task> task = makeRef<Task>(command, observer, lane_->queue().needsHost(command));
    for (Fence *earlier : waits) task->waits.append(Ref<Task>(static_cast<Task &>(*earlier)));
    lane_->add(task);
    return task;
  }

  void flush() noexcept override {}

private:
  const std::shared_ptr<Lane> lane_;
};

} // namespace

std::unique_ptr<Stream> createGpuStream(std::unique_ptr<GpuQueue> queue, Schedule &schedule) {
  return std::make_unique<GpuStream>(std::move(queue), schedule);
}

} // namespace weft::driver
