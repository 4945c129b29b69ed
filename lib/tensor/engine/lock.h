#pragma once

#include <exception>
#include <functional>
#include <mutex>

namespace weft::tensor::detail {

/// Guards the state of devices, streams and storages. Take it only through `EngineLock`.
std::recursive_timed_mutex &engineMutex();

/// Waits for a device and calls of users' deleters would stall or deadlock other threads if they ran under the mutex.
/// They are put off with `afterUnlock`, and run when the thread's outermost lock ends.
class EngineLock {
public:
  explicit EngineLock(std::recursive_timed_mutex &mutex);
  EngineLock(const EngineLock &) = delete;
  ~EngineLock() noexcept(false) { unlock(); }

  /// Runs all the tasks that were put off. Throws the first one's error, unless the stack is already unwinding.
  void unlock();
  /// Needs the lock.
  static void afterUnlock(std::function<void()> task);

private:
  std::unique_lock<std::recursive_timed_mutex> lock_;
  const int exceptions_ = std::uncaught_exceptions();
};

} // namespace weft::tensor::detail
