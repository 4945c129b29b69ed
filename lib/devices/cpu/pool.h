#pragma once

#include "devices/cpu/allotment.h"
#include "devices/cpu/crew.h"
#include "devices/cpu/machine.h"
#include "devices/cpu/tuning.h"
#include "devices/cpu/workspace.h"
#include "devices/driver.h"
#include "support/intrusive_list.h"
#include "support/polling.h"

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
/// short. If no guest comes and nothing is flushed, a timer thread, the "watchman", wakes the workers. A guest may have
/// a time limit, after which its seat's worker takes over.
///
/// Many threads that take one lock at once take far longer than a short kernel. So a task that is the only ready one is
/// *offered*: workers that are still spinning join its crew and leave it without the lock.
class Pool final : public RefCounted {
public:
  /// A pool that is bound to processors takes no guests.
  explicit Pool(const Allotment &allotment)
      : processors_(allotment.processors), seats_(allotment.threads), offeredCrew_(allotment.threads) {}

  /// Starts all the threads, or none. They keep the pool alive until it is stopped.
  void start();
  /// Lets the threads end. It does not wait for them, because the caller may be one of them.
  void stop();

  Ref<driver::Fence> submit(const driver::Stream &stream, const driver::Command &command,
                            std::span<driver::Fence *const> waits, driver::Observer &observer);
  void flush();

private:
  struct Task;
  struct Guest;
  using Lock = std::unique_lock<std::mutex>;

  /// A thread that has worked may look for more work for longer, before it sleeps.
  class SpinCredit {
  public:
    void earn(uint64_t busyNanoseconds);
    /// False if the condition did not come true in time.
    template <class Condition> bool spinUntil(Condition holds, Yielding yielding = Yielding::Later);

  private:
    uint64_t nanoseconds_ = 0;
  };

  /// Tells from the count of submitted tasks whether the application is still enqueueing, and so needs a core.
  class Submitter {
  public:
    bool isActive(uint64_t submitted);
    /// A flush says that the application may not come back soon.
    void forget(uint64_t submitted);

  private:
    uint64_t seen_ = 0, activeUntil_ = 0;
  };

  struct alignas(tuning::cacheLineBytes) Seat {
    std::atomic<bool> called = false; ///< There is work. Written under the lock, and watched without it.
    bool working = false;
    bool hasGuest = false;
    bool takesOffers = false; ///< Its worker watches for them, or works on one.
    std::condition_variable bell;

    /// Who is not `working` holds this to use the workspace: a guest, the watchman or a worker that has taken an offer.
    alignas(tuning::cacheLineBytes) std::atomic<bool> isClaimed = false;
    Workspace workspace;

    SpinCredit guestCredit;

    bool isFree() const { return !working && !isClaimed.load(std::memory_order_relaxed); }
    bool claim() { return !isClaimed.exchange(true, std::memory_order_acquire); }
    void release() { isClaimed.store(false, std::memory_order_release); }
    void call();
  };

  Lock enter();
  void serve(Seat &seat, const Processors &place);
  void assist(const Guest &guest);
  void keepWatch();

  std::optional<uint64_t> takePart(Seat &seat, SpinCredit &credit, Task &task, bool isFirst, const Guest *guest);

  // These are called with the lock held. Those that are given it release it for a while.
  void makeReady(Task &task);
  void callSeats(size_t count, bool isOffered = false);
  bool isIdle() const;
  bool sharesProcessor(const Seat &seat) const { return fillsMachine_ && &seat == seats_.data(); }
  void callBesideApplication();
  Task *nextStepTo(Task &goal) const;
  void workOnReadyTasks(Lock &lock, Seat &seat, SpinCredit &credit, std::optional<int> &avoided);
  void standBy(Lock &lock, Seat &seat, SpinCredit &credit);
  void work(Lock &lock, Seat &seat, SpinCredit &credit, Task &task, const Guest *guest);
  void stopWorking(Seat &seat);
  void trimWorkspaces();
  void deal(Task &task);
  void finish(Lock &lock, Task &task, uint64_t busyNanoseconds);

  const Processors processors_;
  std::mutex mutex_; ///< Guards the pool, its seats and its tasks.
  std::vector<Seat> seats_;
  /// No processor is left for the application, so the first seat's worker shares one with it.
  const bool fillsMachine_ = processors_.none() && seats_.size() >= allowedProcessors();
  IntrusiveList<Task> ready_; ///< Tasks that wait for no other, and may have unclaimed units.
  std::list<Crew> crews_;
  IntrusiveList<Crew> idleCrews_;
  uint64_t submitted_ = 0;
  uint64_t readied_ = 0;
  Submitter submitter_;
  bool watching_ = false;
  std::chrono::milliseconds watchInterval_ = tuning::watchInterval;
  bool holdsLargeBlock_ = false; ///< Some workspace may, so the watchman stays awake to free it.
  bool stopped_ = false;
  std::condition_variable watchBell_;

  Crew offeredCrew_;
  // Written under the lock, and read without it.
  alignas(tuning::cacheLineBytes) std::atomic<uint64_t> offers_ = 0;
  std::atomic<int> guestProcessor_ = -1; ///< Where the latest guest ran, or the worker that stands in for one.
  Task *offered_ = nullptr;              ///< Only members of its crew may read this without the lock.
};

} // namespace weft::cpu
