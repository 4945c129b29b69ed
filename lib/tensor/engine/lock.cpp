#include "tensor/engine/lock.h"

#include "tensor/engine/waiting.h"

#include <utility>
#include <vector>

namespace weft::tensor::detail {
namespace {

struct LockState {
  std::recursive_timed_mutex mutex;
  unsigned depth = 0;
  std::vector<std::function<void()>> tasks;
};

/// Never destroyed, since tensors may be static.
LockState &lockState() {
  static LockState &only = *new LockState;
  return only;
}

} // namespace

std::recursive_timed_mutex &engineMutex() { return lockState().mutex; }

EngineLock::EngineLock(std::recursive_timed_mutex &mutex) : lock_(mutex, std::try_to_lock) {
  if (!lock_ && !awaitCondition([&](std::chrono::milliseconds limit) { return lock_.try_lock_for(limit); },
                                Interruption::Forbidden))
    lock_.lock();
  ++lockState().depth;
}

void EngineLock::afterUnlock(std::function<void()> task) { lockState().tasks.push_back(std::move(task)); }

void EngineLock::unlock() {
  if (!lock_) return;
  std::vector<std::function<void()>> tasks;
  if (LockState &state = lockState(); --state.depth == 0) tasks.swap(state.tasks);
  lock_.unlock();
  std::exception_ptr first;
  for (const std::function<void()> &task : tasks) try {
      task();
    } catch (...) {
      if (!first) first = std::current_exception();
    }
  if (first && std::uncaught_exceptions() == exceptions_) std::rethrow_exception(first);
}

} // namespace weft::tensor::detail
