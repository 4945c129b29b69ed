#include "CL/core/callback_thread.h"

#include "support/fork.h"
#include "support/thread.h"

namespace weft {
namespace {

/// A few megabytes of events.
constexpr size_t longestBacklog = 4096;
/// Several time slices, so that a thread which has only lost its core is not taken for stuck.
constexpr std::chrono::milliseconds callbackPatience(100);

} // namespace

CallbackThread &CallbackThread::instance() {
  static auto &threads = *new PerProcess<CallbackThread>;
  return threads.get();
}

void CallbackThread::start() {
  std::lock_guard lock(mutex_);
  if (isStarted_) return;
  startThread("weft-callbacks", [this] { serve(); });
  isStarted_ = true;
}

void CallbackThread::limitBacklog() {
  std::unique_lock lock(mutex_);
  if (calls_.size() < longestBacklog || isStuck_ || thread_ == std::this_thread::get_id()) return;
  isStuck_ = !shrunk_.wait_for(lock, callbackPatience, [&] { return calls_.size() < longestBacklog; });
}

void CallbackThread::post(Calls &calls) noexcept {
  std::lock_guard lock(mutex_);
  calls_.splice(calls_.end(), calls);
  posted_.notify_one();
}

void CallbackThread::serve() {
  std::unique_lock lock(mutex_);
  thread_ = std::this_thread::get_id();
  for (;;) {
    posted_.wait(lock, [&] { return !calls_.empty(); });
    Calls next;
    next.splice(next.end(), calls_, calls_.begin());
    if (calls_.size() < longestBacklog) shrunk_.notify_all();
    lock.unlock();
    next.front()();
    // Releasing the event may call the application too.
    next.clear();
    lock.lock();
    isStuck_ = false;
  }
}

} // namespace weft
