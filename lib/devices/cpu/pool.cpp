#include "devices/cpu/pool.h"

#include "devices/common/task.h"
#include "devices/cpu/stage.h"
#include "devices/cpu/topology.h"
#include "devices/cpu/tuning.h"
#include "support/clock.h"
#include "support/current_error.h"
#include "support/processor/processor.h"
#include "support/recycled.h"
#include "support/thread.h"

#include <bit>
#include <thread>
#include <utility>

namespace weft::cpu {
namespace {

void relock(std::unique_lock<std::mutex> &lock) {
  for (int attempt = 0; attempt < tuning::lockAttempts; ++attempt) {
    if (lock.try_lock()) return;
    processor::pause();
  }
  lock.lock();
}

/// Watches for the condition with the lock released. False if it did not come true in a short time. `credit` extends
/// that time, and is used up. Other threads then go first.
template <class Condition> bool spinUntil(std::unique_lock<std::mutex> &lock, uint64_t &credit, Condition holds) {
  const uint64_t start = hostTime(), limit = std::max(tuning::spinNanoseconds, credit);
  uint64_t spent = 0;
  lock.unlock();
  for (; !holds() && spent < limit; spent = hostTime() - start)
    spent < tuning::spinNanoseconds ? processor::pause() : std::this_thread::yield();
  relock(lock);
  credit -= std::min(credit, spent);
  return holds();
}

/// While anything else runs, such as a build, Linux tends to wake a worker on its waker's processor, where it is of no
/// help. This keeps the calling thread off `processor`, and gives it back the one in `avoided`.
void avoidProcessor(int processor, std::optional<int> &avoided, size_t threads) {
  cpu_set_t allowed;
  if (processor < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  if (avoided) CPU_SET(*avoided, &allowed);
  if (std::cmp_less(CPU_COUNT(&allowed), threads)) return;
  CPU_CLR(processor, &allowed);
  if (sched_setaffinity(0, sizeof allowed, &allowed) == 0) avoided = processor;
}

Shares::Plan planShares(const Stage &stage, uint32_t threads) {
  uint64_t units = stage.units();
  // A short stage still has several runs, so that others can help if it turns out long.
  uint64_t halfShare = std::max<uint64_t>(units / (2 * threads), 1);
  uint64_t worthClaiming =
      saturatingMultiply(units, tuning::claimNanoseconds) / std::max<uint64_t>(stage.expectedNanoseconds(), 1);
  uint64_t run = std::clamp<uint64_t>(worthClaiming, 1, halfShare);
  if (stage.isOrdered()) return {.units = units, .shortestRun = run, .longestRun = run};
  if (units <= 1 || !stage.isWorthWaking()) return {.units = units, .shortestRun = halfShare};
  return {.units = units, .shares = static_cast<uint32_t>(std::min<uint64_t>(units, threads)), .shortestRun = run};
}

} // namespace

/// A submitted command. The pool holds a reference until it is done.
struct Pool::Task final : driver::Task, IntrusiveList<Task>::Link, Recycled<Task> {
  Task(Pool &pool, const driver::Stream &stream, const driver::Command &command, driver::Observer &observer)
      : pool(pool), stream(&stream), observer(observer), stage(command) {
    completion.startTime = overflowed;
  }

  void assist() override { pool.assist(*this); }

  bool isDone() const { return state() == State::Finished; }

  /// Runs units until none is left to claim. False if it stopped sooner, because a guest's goal was done.
  bool runUnits(Workspace &workspace, uint32_t thread, const Task *goal) {
    Shares::Cursor cursor{thread};
    while (std::optional<Interval> units = shares.front().claim(cursor)) {
      stage.run(workspace, *units);
      if (goal && goal->isDone()) return false;
    }
    return true;
  }

  bool advance() try { return stage.advance(); } catch (const std::exception &) {
    completion.error = currentError();
    return false;
  }

  /// Adds one thread's part to the whole.
  void record(const driver::Completion &part) {
    if (part.error) completion.error = part.error;
    completion.startTime = std::min(completion.startTime, part.startTime);
    completion.endTime = std::max(completion.endTime, part.endTime);
    busyNanoseconds += part.endTime - part.startTime;
  }

  Pool &pool;
  const driver::Stream *const stream; ///< Only compared.
  driver::Observer &observer;
  Stage stage;

  uint64_t submission = 0; ///< Its place among all submitted tasks.
  uint64_t readiness = 0;  ///< Its place among all that became ready.

  bool started = false;
  std::list<Shares> shares; ///< One, borrowed from the pool while a stage runs.
  uint32_t participants = 0;
  uint64_t busyNanoseconds = 0;
};

void Pool::Seat::call() {
  called.store(true, std::memory_order_relaxed);
  if (!hasGuest) bell.notify_one();
}

Pool::Lock Pool::enter() {
  Lock lock(mutex_, std::defer_lock);
  relock(lock);
  return lock;
}

void Pool::start() try {
  // A worker that stays on its node finds there the pages that it touched first.
  std::vector<Processors> places;
  if (processors_.none() && hasSeveralNodes()) places = machineTopology().place(seats_.size());
  places.resize(seats_.size(), processors_);
  for (size_t index = 0; index < seats_.size(); ++index)
    startThread("weft-worker",
                [self = Ref<Pool>(*this), &seat = seats_[index], place = places[index]] { self->serve(seat, place); });
  startThread("weft-watchman", [self = Ref<Pool>(*this)] { self->keepWatch(); });
} catch (...) {
  stop();
  throw;
}

void Pool::stop() {
  Lock lock = enter();
  stopped_ = true;
  for (Seat &seat : seats_) seat.bell.notify_one();
  watchBell_.notify_one();
}

Ref<driver::Fence> Pool::submit(const driver::Stream &stream, const driver::Command &command,
                                std::span<driver::Fence *const> waits, driver::Observer &observer) {
  Ref<Task> task = makeRef<Task>(*this, stream, command, observer);
  Lock lock = enter();
  task->submission = ++submitted_;
  for (driver::Fence *earlier : waits) task->follow(static_cast<Task &>(*earlier), Task::Need::End);
  task->addReference();
  task->seal();
  if (task->isReady()) makeReady(*task);
  return task;
}

void Pool::flush() {
  Lock lock = enter();
  if (ready_.empty()) return;
  if (auto seat = std::ranges::find_if(seats_, &Seat::isFree); seat != seats_.end()) seat->call();
}

void Pool::makeReady(Task &task) {
  bool isAlone = ready_.empty();
  ready_.append(task);
  task.readiness = ++readied_;
  // The thread that made a lone task ready is likely to take part in it.
  if (task.stage.isWorthWaking()) callSeats(isAlone ? std::min(task.stage.units(), seats_.size()) - 1 : seats_.size());
  if (!std::exchange(watching_, true)) watchBell_.notify_one();
}

void Pool::callSeats(size_t count) {
  // Guests prefer the first seat, so it is called last.
  for (size_t step = 1; step <= seats_.size() && count; ++step) {
    Seat &seat = seats_[step % seats_.size()];
    if (seat.working) continue;
    seat.call();
    --count;
  }
}

void Pool::serve(Seat &seat, const Processors &place) {
  if (auto mask = std::bit_cast<cpu_set_t>(place); place.any()) sched_setaffinity(0, sizeof mask, &mask);
  std::optional<int> avoided;
  Lock lock = enter();
  for (;;) {
    seat.bell.wait(lock, [&] { return stopped_ || (seat.called && !seat.hasGuest); });
    if (stopped_) return;
    // The first seat's worker stands in for a guest, so it may use any processor.
    if (int processor = sched_getcpu(); processor == guestProcessor_ && &seat != seats_.data()) {
      lock.unlock();
      avoidProcessor(processor, avoided, seats_.size());
      relock(lock);
      if (seat.hasGuest) continue;
    }
    while (Task *task = ready_.first()) work(lock, seat, *task, nullptr);
    seat.called = false;
    // The application's thread needs one processor.
    if (&seat == seats_.data()) seat.spinCredit = 0;
    spinUntil(lock, seat.spinCredit, [&] { return seat.called.load(std::memory_order_relaxed); });
  }
}

void Pool::assist(Task &goal) {
  if (processors_.any()) return flush();
  Lock lock = enter();
  auto seat = std::ranges::find_if(seats_, &Seat::isFree);
  if (seat == seats_.end()) return;
  seat->hasGuest = true;
  guestProcessor_ = sched_getcpu();
  while (!goal.isDone()) {
    seat->called.store(false, std::memory_order_relaxed);
    if (Task *task = nextStepTo(goal))
      work(lock, *seat, *task, &goal);
    else if (!ready_.empty() || !spinUntil(lock, seat->spinCredit, [&] { return goal.isDone() || seat->called; }))
      break;
  }
  seat->hasGuest = false;
  if (!ready_.empty()) seat->call();
}

/// A guest stays away from other streams and from later commands, which could keep it long after its goal is done.
Pool::Task *Pool::nextStepTo(Task &goal) const {
  Task *task = !goal.isReady() ? ready_.first() : ready_.contains(goal) ? &goal : nullptr;
  while (task && (task->stream != goal.stream || task->submission > goal.submission)) task = ready_.after(*task);
  if (!task || !task->stage.isOrdered()) return task;
  // Groups that wait for each other may need every seat, so all seats take such tasks in the same order.
  for (Task *earlier = ready_.first(); earlier != task; earlier = ready_.after(*earlier))
    if (earlier->stage.isOrdered()) return nullptr;
  return task;
}

void Pool::keepWatch() {
  Lock lock = enter();
  auto lastTrim = std::chrono::steady_clock::now();
  for (;;) {
    watchBell_.wait(lock, [&] { return watching_ || holdsLargeBlock_ || stopped_; });
    watchBell_.wait_until(lock, lastTrim + tuning::trimInterval, [&] { return watching_ || stopped_; });
    if (stopped_) return;
    if (auto now = std::chrono::steady_clock::now(); now >= lastTrim + tuning::trimInterval) {
      trimWorkspaces();
      lastTrim = now;
    }
    if (!watching_) continue;
    uint64_t seen = readied_;
    lock.unlock();
    std::this_thread::sleep_for(tuning::watchInterval);
    lock.lock();
    if (Task *oldest = ready_.first(); oldest && oldest->readiness <= seen)
      callSeats(seats_.size());
    else if (oldest && std::ranges::all_of(seats_, &Seat::isFree))
      seats_.front().call();
    watching_ = readied_ != seen;
  }
}

void Pool::trimWorkspaces() {
  holdsLargeBlock_ = false;
  for (Seat &seat : seats_) {
    if (seat.working) continue;
    seat.workspace.trim();
    holdsLargeBlock_ |= seat.workspace.isLarge();
  }
}

void Pool::work(Lock &lock, Seat &seat, Task &task, const Task *goal) {
  bool isFirst = !std::exchange(task.started, true);
  if (!task.participants && task.shares.empty()) deal(task);
  bool runs = !task.completion.error;
  ++task.participants;
  seat.working = true;
  lock.unlock();

  if (isFirst && runs) task.observer.started();
  driver::Completion part{.startTime = hostTime()};
  bool leavesUnits = false;
  try {
    leavesUnits = runs && !task.runUnits(seat.workspace, static_cast<uint32_t>(&seat - seats_.data()), goal);
  } catch (const std::exception &) {
    part.error = currentError();
  }
  part.endTime = hostTime();

  relock(lock);
  task.record(part);
  seat.spinCredit =
      std::min(seat.spinCredit + (part.endTime - part.startTime) / tuning::workPerSpin, tuning::longestSpinNanoseconds);
  if (!leavesUnits && ready_.contains(task)) ready_.remove(task);
  if (--task.participants == 0 && !ready_.contains(task)) finish(lock, task);
  seat.working = false;
  if (seat.workspace.isLarge() && !std::exchange(holdsLargeBlock_, true)) watchBell_.notify_one();
}

void Pool::deal(Task &task) try {
  if (task.stage.units() <= 1) ready_.remove(task);
  if (spareShares_.empty()) spareShares_.emplace_back(seats_.size());
  task.shares.splice(task.shares.end(), spareShares_, spareShares_.begin());
  task.shares.front().deal(planShares(task.stage, seats_.size()));
} catch (const std::bad_alloc &) {
  task.completion.error = currentError();
}

void Pool::finish(Lock &lock, Task &task) {
  spareShares_.splice(spareShares_.begin(), task.shares);
  lock.unlock();
  if (!task.completion.error) {
    task.stage.conclude(std::exchange(task.busyNanoseconds, 0));
    if (task.advance()) {
      relock(lock);
      return makeReady(task);
    }
  }
  task.observer.finished(task.completion);
  relock(lock);

  task.markFinished([this](driver::Task &later) { makeReady(static_cast<Task &>(later)); });
  task.dropReference();
}

} // namespace weft::cpu
