#include "CL/core/callback_thread.h"

#include "support/fork.h"
#include "support/thread.h"

#include <utility>

namespace weft {

CallbackThread &CallbackThread::instance() {
  static auto &threads = *new PerProcess<CallbackThread>;
  return threads.get();
}

void CallbackThread::start() {
  std::lock_guard lock(mutex_);
  if (isStarted_) return;
  startThread("weft-callbacks", [this] {
    for (;;)
      for (Calls calls = take(); !calls.empty(); calls.pop_front()) calls.front()();
  });
  isStarted_ = true;
}

void CallbackThread::post(Calls &calls) noexcept {
  std::lock_guard lock(mutex_);
  calls_.splice(calls_.end(), calls);
  posted_.notify_one();
}

CallbackThread::Calls CallbackThread::take() {
  std::unique_lock lock(mutex_);
  posted_.wait(lock, [&] { return !calls_.empty(); });
  return std::exchange(calls_, {});
}

} // namespace weft
