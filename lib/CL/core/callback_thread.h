#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>

namespace weft {

/// Runs the application's event callbacks, in the order of posting. On a thread of their own they cannot hold up a
/// device, nor meet a lock that the application holds while it waits.
class CallbackThread {
public:
  /// A list, so that posting moves nodes and cannot fail.
  using Calls = std::list<std::function<void()>>;

  static CallbackThread &instance();

  /// Starts the thread unless it is running.
  void start();
  void post(Calls &calls) noexcept;

private:
  Calls take();

  std::mutex mutex_;
  std::condition_variable posted_;
  Calls calls_;
  bool isStarted_ = false;
};

} // namespace weft
