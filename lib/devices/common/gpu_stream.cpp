#include "devices/common/gpu_stream.h"

#include "devices/common/task.h"
#include "support/clock.h"
#include "support/current_error.h"
#include "support/fork.h"
#include "support/polling.h"
#include "support/thread.h"

#include <deque>
#include <thread>
#include <unistd.h>

namespace weft::driver {
namespace {

/// How long the stream's thread leaves commands that nobody has flushed to a thread that may come to wait for them.
constexpr std::chrono::milliseconds lanePatience{1};

/// It has this many times the patience while commands keep coming and the GPU has them all. Waiting for those would
/// only slow the thread that issues them, through the locks of the vendor's driver.
constexpr unsigned roundsWhileFed = 10;

/// Lanes whose thread may still call the vendor's driver, which tears itself down as the process exits. That includes a
/// short time after the application has heard of the last command's end.
std::atomic<size_t> busyLanes = 0;

/// Its destructor waits for those lanes, for up to a second.
struct ExitDelay {
  ~ExitDelay() {
    using namespace std::chrono;
    const auto deadline = steady_clock::now() + seconds(1);
    while (applies && forks == forkCount() && busyLanes && steady_clock::now() < deadline)
      std::this_thread::sleep_for(microseconds(100));
  }

  const bool applies;
  const uint32_t forks = forkCount();
};

/// `exit` destroys its thread's variables first, and then the static ones, the newest first. A vendor's driver may make
/// new ones at any time. Other threads than the main one must be free to end, so an exit from them has only the second.
void delayExitForBusyLanes() {
  thread_local const ExitDelay first{gettid() == getpid()};
  static const ExitDelay second{true};
}

class Lane;

struct GpuTask final : Task {
  GpuTask(std::weak_ptr<Lane> lane, const Command &command, Observer &observer, bool needsHost)
      : lane(std::move(lane)), command(command), observer(observer), needsHost(needsHost) {}
  void assist() override;

  const std::weak_ptr<Lane> lane;
  const Command &command;
  Observer &observer;
  const bool needsHost;
  std::shared_ptr<Issued> issued;
  std::vector<std::shared_ptr<Issued>> waits; ///< What the device was told to wait for.
};

class Lane {
public:
  Lane(std::unique_ptr<GpuQueue> queue, Schedule &schedule) : queue_(std::move(queue)), schedule_(schedule) {}
  Lane(const Lane &) = delete;
  ~Lane() {
    if (!queue_ || !isClosed_) return;
    queue_.reset();
    --busyLanes;
  }

  const GpuQueue &queue() const { return *queue_; }

  void add(Ref<GpuTask> task, std::span<Fence *const> waits) {
    std::unique_lock lock = lockBriefly(schedule_.mutex);
    for (Fence *earlier : waits) task->follow(static_cast<Task &>(*earlier), Task::Need::Issue);
    tasks_.push_back(std::move(task));
    if (tasks_.size() == 1) ++busyLanes;
    tasks_.back()->seal();
    issueWhatIsReady();
    if (isAsleep_) changed_.notify_one();
  }

  void flush() noexcept {
    queue_->flush();
    std::lock_guard lock(schedule_.mutex);
    hurry();
  }

  void close() {
    // An idle queue goes at once, since the process may be about to exit and unload the vendor's driver.
    std::unique_ptr<GpuQueue> idle;
    std::lock_guard lock(schedule_.mutex);
    if (tasks_.empty())
      idle = std::move(queue_);
    else
      ++busyLanes;
    isClosed_ = true;
    changed_.notify_one();
  }

  /// The body of the stream's thread.
  void serve() {
    std::unique_lock lock(schedule_.mutex);
    unsigned idleRounds = 0;
    for (uint64_t seen = 0; !isClosed_ || !tasks_.empty();) {
      const bool hasMoved = std::exchange(seen, completed_) != completed_;
      const size_t known = tasks_.size();
      isAsleep_ = (isTaken_ || tasks_.empty()) && !hasMoved;
      if (isAsleep_)
        changed_.wait(lock);
      else if (isTaken_ || tasks_.empty() || !(isHurried_ || isClosed_))
        changed_.wait_for(lock, lanePatience);
      idleRounds = !std::exchange(isAsleep_, false) && seen == completed_ ? idleRounds + 1 : 0;
      const bool isFed = tasks_.size() > known && issued_ == tasks_.size();
      const bool isNeglected = idleRounds >= (isFed ? roundsWhileFed : 1);
      if (isTaken_ || tasks_.empty() || !(isHurried_ || isClosed_ || isNeglected)) continue;
      // Later commands are left to the thread that may come to wait for them.
      isHurried_ = false;
      idleRounds = 0;
      completeUpTo(*Ref(tasks_.back()), lock);
    }
  }

  void assist(const Task &goal) {
    std::unique_lock lock = lockBriefly(schedule_.mutex);
    schedule_.commandFinished.wait(lock, [&] { return !isTaken_ || goal.state() == Task::State::Finished; });
    if (!isTaken_) completeUpTo(goal, lock);
    if (isClosed_) changed_.notify_one();
    hurry();
  }

private:
  void hurry() {
    isHurried_ = !tasks_.empty();
    if (isHurried_ && !isTaken_) changed_.notify_one();
  }

  void completeUpTo(const Task &goal, std::unique_lock<std::mutex> &lock) {
    isTaken_ = true;
    while (goal.state() != Task::State::Finished) {
      Ref<GpuTask> task = tasks_.front();
      complete(*task, lock);
      tasks_.pop_front();
      ++completed_;
      if (issued_) --issued_;
      issueWhatIsReady();
      if (tasks_.empty()) --busyLanes;
    }
    isTaken_ = false;
    isHurried_ &= !tasks_.empty();
  }

  void issueWhatIsReady() noexcept {
    for (; issued_ < tasks_.size(); ++issued_) {
      GpuTask &task = *tasks_[issued_];
      if (task.needsHost || !task.isReady() || task.completion.error) return;
      issue(task);
    }
  }

  void issue(GpuTask &task) noexcept {
    try {
      for (const Ref<Task> &earlier : task.awaited())
        if (const auto &issued = static_cast<GpuTask &>(*earlier).issued) task.waits.push_back(issued);
      bool isTimed = task.observer.isTimed();
      if (isTimed) task.completion.startTime = hostTime();
      Report report = isTimed ? Report::Timed : task.observer.isAwaited() ? Report::Promptly : Report::Later;
      task.issued = queue_->issue(task.command, task.waits, report);
    } catch (const std::exception &) {
      task.completion.error = currentError();
    }
    task.markIssued([](Task &) {});
  }

  /// Sees the first task to its end. The lock is held before and after.
  void complete(GpuTask &task, std::unique_lock<std::mutex> &lock) {
    schedule_.commandFinished.wait(lock, [&] { return task.isDue(); });
    issueWhatIsReady();
    Completion completion = task.completion;
    completion.startTime = std::max({completion.startTime, lastEnd_, task.earliestStart()});
    bool isIssued = task.state() == Task::State::Issued;
    lock.unlock();
    if (!completion.error) task.observer.started();
    conclude(task, isIssued, completion);

    // The vendor's objects go before the application hears of the end, for the same reason as in `close`.
    relock(lock);
    task.completion = completion;
    task.waits.clear();
    task.issued = nullptr;
    lock.unlock();
    task.observer.finished(completion);

    relock(lock);
    lastEnd_ = completion.endTime;
    task.markFinished([](Task &) {});
    schedule_.commandFinished.notify_all();
  }

  void conclude(const GpuTask &task, bool isIssued, Completion &completion) noexcept {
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
  static void awaitGpu(const GpuTask &task, Completion &completion) {
    if (std::optional<uint64_t> duration = task.issued->await())
      completion.endTime = std::min(completion.startTime + *duration, hostTime());
  }

  void runWithHost(const GpuTask &task, Completion &completion) {
    queue_->drain();
    completion.startTime = hostTime();
    if (const char *warning = queue_->runWithHost(task.command)) task.observer.warn(warning);
    completion.endTime = hostTime();
  }

  std::unique_ptr<GpuQueue> queue_;
  Schedule &schedule_;

  std::condition_variable changed_;
  std::deque<Ref<GpuTask>> tasks_;
  size_t issued_ = 0; ///< Tasks at the front of `tasks_` that were already sent to the GPU.
  uint64_t completed_ = 0, lastEnd_ = 0;
  bool isTaken_ = false; ///< Some thread is completing the tasks.
  bool isHurried_ = false, isAsleep_ = false, isClosed_ = false;
};

void GpuTask::assist() {
  if (std::shared_ptr<Lane> own = lane.lock()) own->assist(*this);
}

class GpuStream final : public Stream {
public:
  GpuStream(std::unique_ptr<GpuQueue> queue, Schedule &schedule)
      : lane_(std::make_shared<Lane>(std::move(queue), schedule)) {
    delayExitForBusyLanes();
    startThread("weft-gpu", [lane = lane_] { lane->serve(); });
  }
  ~GpuStream() override { lane_->close(); }

  Ref<Fence> submit(const Command &command, std::span<Fence *const> waits, Observer &observer) override {
    Ref<GpuTask> task = makeRef<GpuTask>(lane_, command, observer, lane_->queue().needsHost(command));
    lane_->add(task, waits);
    return task;
  }

  void flush() noexcept override {
    delayExitForBusyLanes();
    lane_->flush();
  }

private:
  const std::shared_ptr<Lane> lane_;
};

} // namespace

std::unique_ptr<Stream> createGpuStream(std::unique_ptr<GpuQueue> queue, Schedule &schedule) {
  return std::make_unique<GpuStream>(std::move(queue), schedule);
}

} // namespace weft::driver
