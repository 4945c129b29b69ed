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

  /// The first call starts the thread.
  static CallbackThread &instance();

  void post(Calls &calls) noexcept;

private:
  CallbackThread();
  Calls take();

  std::mutex mutex_;
  std::condition_variable posted_;
  Calls calls_;
};

} // namespace weft
