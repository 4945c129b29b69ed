#include "devices/remote/wire/loop.h"

#include "support/thread.h"

#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>

#include <condition_variable>
#include <mutex>
#include <thread>

namespace weft::remote {
namespace {

/// How long the loop is left to a guest that may come back.
constexpr std::chrono::milliseconds patience{1};

/// A guest polls for this long before it sleeps, since waking costs as much as a round trip on a fast network. Each
/// poll in vain doubles the visits until the next: the other side is far away, busy, or needs this core.
constexpr std::chrono::microseconds pollTime{400};
constexpr uint64_t maxPollInterval = 256;

} // namespace

struct Loop::State {
  explicit State(std::function<void(const std::exception &)> failed) : failed(std::move(failed)) {}

  template <class Step> void guarded(const Step &step) {
    try {
      step();
    } catch (const std::exception &error) {
      failed(error);
    }
  }

  /// The body of the loop's own thread.
  void keep() {
    std::unique_lock lock(mutex);
    for (uint64_t seen = 0; !isStopped;) {
      bool hadGuest = std::exchange(seen, visits) != visits;
      if (hasGuest || (hadGuest && !isHurried)) {
        isAsleep = !hadGuest;
        isAsleep ? changed.wait(lock) : void(changed.wait_for(lock, patience));
        isAsleep = false;
        continue;
      }
      isHurried = false;
      isKept = true;
      lock.unlock();
      while (!hasGuest) guarded([&] { context.run_one(); });
      lock.lock();
      isKept = false;
      changed.notify_all();
    }
    changed.wait(lock, [&] { return isDropped; });
  }

  /// Makes the loop's thread stand back.
  void enter(std::unique_lock<std::mutex> &lock) {
    hasGuest = true;
    if (isKept) asio::post(context, [] {});
    changed.wait(lock, [&] { return !isKept; });
  }

  /// Needs the lock.
  void hurry() {
    if (isKept && !hasGuest) return;
    isHurried = true;
    if (!hasGuest) changed.notify_all();
  }

  /// The body of a guest's visit.
  void runUntil(const std::function<void()> &first, const std::function<bool()> &isDone) {
    guarded(first);
    if (isDone()) return;
    if (visits >= nextPollingVisit) {
      for (auto end = std::chrono::steady_clock::now() + pollTime; std::chrono::steady_clock::now() < end;) {
        if (guarded([&] { context.poll_one(); }); !isDone()) continue;
        pollInterval = 1;
        return;
      }
      pollInterval = std::min(2 * pollInterval, maxPollInterval);
      nextPollingVisit = visits + pollInterval;
    }
    do guarded([&] { context.run_one(); });
    while (!isDone());
  }

  const std::function<void(const std::exception &)> failed;
  asio::io_context context{1};
  asio::executor_work_guard<asio::io_context::executor_type> work{context.get_executor()};

  std::mutex mutex;
  std::condition_variable changed;
  std::atomic<bool> hasGuest = false;
  std::atomic<std::thread::id> guest;
  uint64_t visits = 0; ///< That have ended.
  uint64_t nextPollingVisit = 0, pollInterval = 1;
  bool isKept = false, isAsleep = false, isHurried = false, isStopped = false, isDropped = false;
};

Loop::Loop(std::function<void(const std::exception &)> failed) {
  auto state = std::make_unique<State>(std::move(failed));
  startThread("weft-network", [own = state.get()] { std::unique_ptr<State>(own)->keep(); });
  state_ = state.release();
}

Loop::~Loop() {
  stop();
  std::lock_guard lock(state_->mutex);
  state_->isDropped = true;
  state_->changed.notify_all();
}

void Loop::stop() {
  std::unique_lock lock(state_->mutex);
  state_->isStopped = true;
  state_->enter(lock);
  state_->changed.notify_all();
}

void Loop::post(std::function<void()> handler) { asio::post(state_->context, std::move(handler)); }

void Loop::postAfter(std::chrono::microseconds delay, std::function<void()> handler) {
  auto timer = std::make_shared<asio::steady_timer>(state_->context, delay);
  timer->async_wait([timer, handler = std::move(handler)](std::error_code) { handler(); });
}

void Loop::hurry() {
  std::lock_guard lock(state_->mutex);
  state_->hurry();
}

void Loop::hurry(std::function<void()> handler) {
  std::lock_guard lock(state_->mutex);
  post(std::move(handler));
  state_->hurry();
}

void Loop::assist(const std::function<void()> &first, const std::function<bool()> &isDone) {
  State &state = *state_;
  std::unique_lock lock(state.mutex);
  if (state.hasGuest || isRunningOnThisThread()) {
    state.isHurried = true;
    return post(first);
  }
  state.enter(lock);
  lock.unlock();
  state.guest = std::this_thread::get_id();
  state.runUntil(first, isDone);
  state.guest = std::thread::id();
  lock.lock();
  state.hasGuest = false;
  ++state.visits;
  if (state.isAsleep || state.isHurried) state.changed.notify_all();
}

bool Loop::isRunningOnThisThread() const {
  return state_->guest == std::this_thread::get_id() || state_->context.get_executor().running_in_this_thread();
}

asio::io_context &Loop::context() const { return state_->context; }

} // namespace weft::remote
