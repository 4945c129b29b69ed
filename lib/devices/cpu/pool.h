#pragma once

#include "devices/cpu/allotment.h"
#include "devices/cpu/shares.h"
#include "devices/cpu/tuning.h"
#include "devices/cpu/workspace.h"
#include "devices/driver.h"
#include "support/intrusive_list.h"

#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>

namespace weft::cpu {

/// The thread pool. It runs a device's commands, in the order that their fences demand.
///
/// A `Seat` is the right to use one core, so that no more threads run kernels than there are cores. Each seat has a
/// worker thread. But a thread of the application that waits for a command takes a free seat, as a "guest", and does
/// the work itself. So `submit` wakes one worker fewer than it could, and none for a command that is expected to be
/// short. If no guest comes and nothing is flushed, a timer thread, the "watchman", wakes the workers.
class Pool final : public RefCounted {
public:
  /// A pool that is bound to processors takes no guests.
  explicit Pool(const Allotment &allotment) : processors_(allotment.processors), seats_(allotment.threads) {}

  /// Starts all the threads, or none. They keep the pool alive until it is stopped.
  void start();
  /// Lets the threads end. It does not wait for them, because the caller may be one of them.
  void stop();

  Ref<driver::Fence> submit(const driver::Stream &stream, const driver::Command &command,
                            std::span<driver::Fence *const> waits, driver::Observer &observer);
  void flush();

private:
  struct Task;
  using Lock = std::unique_lock<std::mutex>;

  struct alignas(tuning::cacheLineBytes) Seat {
    std::atomic<bool> called = false; ///< There is work. Written under the lock, and watched without it.
    bool working = false;
    bool hasGuest = false;
    std::condition_variable bell;
    uint64_t spinCredit = 0; ///< In nanoseconds.
    Workspace workspace;

    bool isFree() const { return !working && !hasGuest; }
    void call();
  };

  Lock enter();
  void serve(Seat &seat, const Processors &place);
  void assist(Task &goal);
  void keepWatch();

  // These are called with the lock held. Those that are given it release it for a while.
  void makeReady(Task &task);
  void callSeats(size_t count);
  Task *nextStepTo(Task &goal) const;
  void work(Lock &lock, Seat &seat, Task &task, const Task *goal);
  void trimWorkspaces();
  void deal(Task &task);
  void finish(Lock &lock, Task &task);

  const Processors processors_;
  std::mutex mutex_; ///< Guards the pool, its seats and its tasks.
  std::vector<Seat> seats_;
  IntrusiveList<Task> ready_; ///< Tasks that wait for no other, and may have unclaimed units.
  std::list<Shares> spareShares_;
  uint64_t submitted_ = 0;
  uint64_t readied_ = 0;
  std::optional<int> guestProcessor_; ///< Where the latest guest ran.
  bool watching_ = false;
  bool holdsLargeBlock_ = false; ///< Some workspace may, so the watchman stays awake to free it.
  bool stopped_ = false;
  std::condition_variable watchBell_;
};

} // namespace weft::cpu
