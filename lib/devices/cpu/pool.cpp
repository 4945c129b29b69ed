#include "devices/cpu/pool.h"

#include "devices/common/task.h"
#include "devices/cpu/stage.h"
#include "devices/cpu/topology.h"
#include "devices/cpu/tuning.h"
#include "support/clock.h"
#include "support/current_error.h"
#include "support/recycled.h"
#include "support/thread.h"

#include <bit>
#include <utility>

namespace weft::cpu {
namespace {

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

/// A thread of the application that works while it waits.
struct Pool::Guest {
  bool isTimed() const { return patience != overflowed; }
  bool isLate() const { return isTimed() && hostTime() - arrival >= patience; }

  /// A unit cannot be interrupted, so a guest with a time limit starts only those that are known to be short.
  bool canAfford(const Stage &stage) const {
    const uint64_t expected = stage.expectedNanoseconds();
    return !isTimed() ||
           (expected != overflowed && expected <= saturatingMultiply(patience, stage.units()) && !stage.isOrdered());
  }

  /// The units that fit into the time that is left, at the pace of those that it has `done` since `start`.
  uint64_t unitsThatFit(uint64_t done, uint64_t start) const {
    const uint64_t now = hostTime(), left = patience - std::min(patience, now - arrival);
    return left ? std::max<uint64_t>(saturatingMultiply(done, left) / (now - start + 1), 1) : 0;
  }

  Task &goal;
  const uint64_t patience = overflowed; ///< In nanoseconds.
  const uint64_t arrival = isTimed() ? hostTime() : 0;
};

/// A submitted command. The pool holds a reference until it is done.
struct Pool::Task final : driver::Task, IntrusiveList<Task>::Link, Recycled<Task> {
  Task(Pool &pool, const driver::Stream &stream, const driver::Command &command, driver::Observer &observer)
      : pool(pool), stream(&stream), observer(observer), stage(command) {
    completion.startTime = overflowed;
  }

  void assist() override { pool.assist({*this}); }
  void assistFor(uint64_t nanoseconds) override { pool.assist({*this, std::min(nanoseconds, overflowed - 1)}); }

  bool isDone() const { return state() == State::Finished; }

  enum class Part { None, Some, LeftUnits };

  /// Runs units from the time `start` until none is left to claim, or a guest has to go.
  Part runUnits(Workspace &workspace, uint32_t thread, const Guest *guest, uint64_t start) {
    // The expected time may be far off, so a guest with a time limit measures a single unit first.
    const bool isTimed = guest && guest->isTimed();
    Shares::Cursor cursor{thread, isTimed ? 1 : overflowed};
    uint64_t done = 0;
    while (std::optional<Interval> units = crew->shares.claim(cursor)) {
      stage.run(workspace, *units);
      done += units->size();
      if (done == stage.units()) break;
      if (isTimed) cursor.longestRun = guest->unitsThatFit(done, start);
      if (guest && (guest->goal.isDone() || cursor.longestRun == 0)) return Part::LeftUnits;
    }
    return done ? Part::Some : Part::None;
  }

  bool advance() try { return stage.advance(); } catch (const std::exception &) {
    completion.error = currentError();
    return false;
  }

  Pool &pool;
  const driver::Stream *const stream; ///< Only compared.
  driver::Observer &observer;
  Stage stage;

  uint64_t submission = 0; ///< Its place among all submitted tasks.
  uint64_t readiness = 0;  ///< Its place among all that became ready.

  Crew *crew = nullptr; ///< Borrowed from the pool while a stage runs.
};

void Pool::SpinCredit::earn(uint64_t busyNanoseconds) {
  nanoseconds_ = std::min(nanoseconds_ + busyNanoseconds / tuning::workPerSpin, tuning::longestSpinNanoseconds);
}

template <class Condition> bool Pool::SpinCredit::spinUntil(Condition holds, Yielding yielding) {
  const uint64_t limit = std::max(tuning::spinNanoseconds, nanoseconds_), spent = pollUntil(limit, holds, yielding);
  nanoseconds_ -= std::min(nanoseconds_, spent);
  return spent < limit;
}

bool Pool::Submitter::isActive(uint64_t submitted) {
  const uint64_t now = hostTime();
  if (std::exchange(seen_, submitted) != submitted) activeUntil_ = now + tuning::submittingNanoseconds;
  return now < activeUntil_;
}

void Pool::Submitter::forget(uint64_t submitted) {
  seen_ = submitted;
  activeUntil_ = 0;
}

void Pool::Seat::call() {
  called.store(true, std::memory_order_relaxed);
  if (!hasGuest) bell.notify_one();
}

Pool::Lock Pool::enter() { return lockBriefly(mutex_); }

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
  if (std::exchange(watchInterval_, tuning::watchInterval) != tuning::watchInterval) watchBell_.notify_one();
  // A short command wakes nobody. A long one behind it must not have to wait for the application, so it wakes a worker.
  if (task->isReady())
    makeReady(*task);
  else if (task->stage.isWorthWaking() && !ready_.empty() && isIdle())
    callBesideApplication();
  return task;
}

void Pool::flush() {
  Lock lock = enter();
  submitter_.forget(submitted_);
  if (ready_.empty()) return;
  if (!ready_.first()->stage.isWorthWaking() && isIdle()) return callBesideApplication();
  if (auto seat = std::ranges::find_if(seats_, &Seat::isFree); seat != seats_.end()) seat->call();
}

bool Pool::isIdle() const { return std::ranges::all_of(seats_, &Seat::isFree); }

/// The calling thread goes on running, so this wakes a worker that keeps off its processor.
void Pool::callBesideApplication() {
  guestProcessor_ = sched_getcpu();
  seats_.back().call();
}

void Pool::makeReady(Task &task) {
  bool isAlone = ready_.empty();
  ready_.append(task);
  task.readiness = ++readied_;
  if (task.stage.isWorthWaking()) {
    const bool isOffered = isAlone && !offered_ && task.stage.units() > 1 && !task.completion.error;
    if (isOffered) {
      offered_ = &task;
      task.crew = &offeredCrew_;
      offeredCrew_.open(planShares(task.stage, seats_.size()));
      offers_.fetch_add(1, std::memory_order_release);
    }
    // The thread that made a lone task ready is likely to take part in it.
    callSeats(isAlone ? std::min(task.stage.units(), seats_.size()) - 1 : seats_.size(), isOffered);
  }
  if (!std::exchange(watching_, true)) watchBell_.notify_one();
}

void Pool::callSeats(size_t count, bool isOffered) {
  // A worker that has taken an offer may be busy for long. Looking costs a cache miss, so it is done only if it
  // matters.
  const bool hasChoice = count + 1 < seats_.size();
  // Guests prefer the first seat, so it is called last.
  for (size_t step = 1; step <= seats_.size() && count; ++step) {
    Seat &seat = seats_[step % seats_.size()];
    if (seat.working) continue;
    // The application would preempt this worker, with units that it has claimed.
    if (isOffered && sharesProcessor(seat) && !seat.hasGuest && submitter_.isActive(submitted_)) continue;
    if (!isOffered || !seat.takesOffers || seat.hasGuest) seat.call();
    if (!hasChoice || seat.hasGuest || seat.isFree()) --count;
  }
}

void Pool::serve(Seat &seat, const Processors &place) {
  if (auto mask = std::bit_cast<cpu_set_t>(place); place.any()) sched_setaffinity(0, sizeof mask, &mask);
  std::optional<int> avoided;
  SpinCredit credit;
  // Threads that map memory wait for each other, so the first launch would take milliseconds on many cores.
  if (seat.claim()) {
    seat.workspace.prepare();
    seat.release();
  }
  Lock lock = enter();
  // A guest may have found the seat taken.
  if (!ready_.empty()) seat.called = true;
  for (;;) {
    seat.bell.wait(lock, [&] { return stopped_ || (seat.called && !seat.hasGuest); });
    if (stopped_) return;
    workOnReadyTasks(lock, seat, credit, avoided);
    if (seat.hasGuest) continue;
    seat.called = false;
    // The application's thread needs one processor.
    if (&seat == seats_.data()) credit = {};
    standBy(lock, seat, credit);
  }
}

/// Ends when none is ready, or a guest takes the seat. `avoided` is the processor that this worker keeps off.
void Pool::workOnReadyTasks(Lock &lock, Seat &seat, SpinCredit &credit, std::optional<int> &avoided) {
  for (bool cannotMove = false; !seat.hasGuest;) {
    // The first seat's worker stands in for a guest, so it may use any processor, and the others make way.
    const int processor = sched_getcpu();
    if (&seat == seats_.data()) {
      if (processor != guestProcessor_ && !ready_.empty()) guestProcessor_ = processor;
    } else if (processor == guestProcessor_ && !cannotMove) {
      lock.unlock();
      avoidProcessor(processor, avoided, seats_.size());
      relock(lock);
      cannotMove = sched_getcpu() == processor;
      continue;
    }
    if (ready_.empty()) return;
    work(lock, seat, credit, *ready_.first(), nullptr);
  }
}

/// Takes offers until the seat is called or the credit is used up, or until something needs the lock.
void Pool::standBy(Lock &lock, Seat &seat, SpinCredit &credit) {
  const bool takesOffers = seat.takesOffers = &seat != seats_.data();
  uint64_t seen = offers_;
  auto isCalled = [&] { return seat.called.load(std::memory_order_relaxed); };
  auto hasOffer = [&] { return takesOffers && offers_.load(std::memory_order_relaxed) != seen; };
  std::optional<uint64_t> busyNanoseconds;
  const Yielding yielding = sharesProcessor(seat) ? Yielding::AtOnce : Yielding::Later;
  bool keepsSeat = false;
  lock.unlock();
  while (!keepsSeat && credit.spinUntil([&] { return isCalled() || hasOffer(); }, yielding) && !isCalled() &&
         sched_getcpu() != guestProcessor_ && seat.claim()) {
    seen = offers_;
    if (const std::optional<uint32_t> earlier = offeredCrew_.join())
      busyNanoseconds = takePart(seat, credit, *offered_, *earlier == 0, nullptr);
    keepsSeat = busyNanoseconds || seat.workspace.isLarge();
    if (!keepsSeat) seat.release();
  }
  relock(lock);
  seat.takesOffers = false;
  if (keepsSeat) {
    seat.working = true;
    seat.release();
    if (busyNanoseconds) finish(lock, *offered_, *busyNanoseconds);
    stopWorking(seat);
  }
  if (keepsSeat || hasOffer()) seat.called = true;
}

void Pool::assist(const Guest &guest) {
  if (processors_.any()) return flush();
  Task &goal = guest.goal;
  Lock lock = enter();
  auto seat = std::ranges::find_if(seats_, [](Seat &one) { return one.isFree() && one.claim(); });
  if (seat == seats_.end()) return;
  seat->hasGuest = true;
  if (const int processor = sched_getcpu(); processor != guestProcessor_) guestProcessor_ = processor;
  auto hasNews = [&] { return goal.isDone() || seat->called; };
  while (!goal.isDone() && !guest.isLate()) {
    seat->called.store(false, std::memory_order_relaxed);
    if (Task *task = nextStepTo(goal); task && guest.canAfford(task->stage)) {
      work(lock, *seat, seat->guestCredit, *task, &guest);
      continue;
    }
    if (!ready_.empty()) break;
    lock.unlock();
    seat->guestCredit.spinUntil(hasNews);
    relock(lock);
    if (!hasNews()) break;
  }
  seat->hasGuest = false;
  seat->release();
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
    const uint64_t seen = readied_, submitted = submitted_;
    const std::chrono::milliseconds interval = watchInterval_;
    if (watchBell_.wait_for(lock, interval, [&] { return watchInterval_ != interval || stopped_; })) continue;
    if (Task *oldest = ready_.first(); oldest && oldest->readiness <= seen)
      callSeats(seats_.size());
    else if (oldest && isIdle())
      seats_.front().call();
    watching_ = readied_ != seen;
    const bool onlyDisturbs = watching_ && submitted_ == submitted && std::ranges::none_of(seats_, &Seat::isFree);
    watchInterval_ = onlyDisturbs ? std::min(2 * interval, tuning::longestWatchInterval) : tuning::watchInterval;
  }
}

void Pool::trimWorkspaces() {
  holdsLargeBlock_ = false;
  for (Seat &seat : seats_) {
    if (seat.working || (!seat.hasGuest && !seat.claim())) continue;
    seat.workspace.trim();
    holdsLargeBlock_ |= seat.workspace.isLarge();
    if (!seat.hasGuest) seat.release();
  }
}

void Pool::work(Lock &lock, Seat &seat, SpinCredit &credit, Task &task, const Guest *guest) {
  if (!task.crew && !task.completion.error) deal(task);
  const std::optional<uint32_t> earlier = task.crew ? task.crew->join() : std::nullopt;
  if (!earlier || task.stage.units() <= 1) ready_.remove(task);
  // Its units are all claimed, and the last member of its crew finishes it.
  if (task.crew && !earlier) return;
  seat.working = true;
  std::optional<uint64_t> busyNanoseconds = 0;
  if (earlier) {
    lock.unlock();
    busyNanoseconds = takePart(seat, credit, task, *earlier == 0, guest);
    relock(lock);
  }
  if (busyNanoseconds) finish(lock, task, *busyNanoseconds);
  stopWorking(seat);
}

/// For a thread that has joined the task's crew. Returns what `Crew::leave` does.
std::optional<uint64_t> Pool::takePart(Seat &seat, SpinCredit &credit, Task &task, bool isFirst, const Guest *guest) {
  const uint64_t start = hostTime();
  if (isFirst && task.completion.startTime == overflowed) {
    task.completion.startTime = start;
    task.observer.started();
  }
  Crew &crew = *task.crew;
  Task::Part part = Task::Part::None;
  try {
    part = task.runUnits(seat.workspace, static_cast<uint32_t>(&seat - seats_.data()), guest, start);
  } catch (const std::exception &) {
    Lock lock = enter();
    task.completion.error = currentError();
  }
  const uint64_t busyNanoseconds = part == Task::Part::None ? 0 : hostTime() - start;
  credit.earn(busyNanoseconds);
  if (part == Task::Part::LeftUnits) return crew.leave(busyNanoseconds);
  crew.close();
  // A guest is the best thread to finish a command, since it has the command in its cache and waits for it anyway.
  if (guest && !crew.isAlone()) pollUntil(tuning::lingerNanoseconds, [&] { return crew.isAlone(); });
  return crew.leave(busyNanoseconds);
}

void Pool::stopWorking(Seat &seat) {
  seat.working = false;
  if (seat.workspace.isLarge() && !std::exchange(holdsLargeBlock_, true)) watchBell_.notify_one();
}

void Pool::deal(Task &task) try {
  if (idleCrews_.empty()) idleCrews_.append(crews_.emplace_back(seats_.size()));
  task.crew = idleCrews_.last();
  idleCrews_.remove(*task.crew);
  task.crew->open(planShares(task.stage, seats_.size()));
} catch (const std::bad_alloc &) {
  task.completion.error = currentError();
}

void Pool::finish(Lock &lock, Task &task, uint64_t busyNanoseconds) {
  if (ready_.contains(task)) ready_.remove(task);
  if (Crew *crew = std::exchange(task.crew, nullptr); crew == &offeredCrew_)
    offered_ = nullptr;
  else if (crew)
    idleCrews_.append(*crew);
  lock.unlock();
  task.completion.endTime = hostTime();
  task.completion.startTime = std::min(task.completion.startTime, task.completion.endTime);
  if (!task.completion.error) {
    task.stage.conclude(busyNanoseconds);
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
