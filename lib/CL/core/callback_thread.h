#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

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
  /// Comes before a callback is registered, under no lock. Each call that is due keeps an event alive, so this waits
  /// while thousands are due. It gives up if no callback returns, since that one may be waiting for the caller.
  void limitBacklog();
  void post(Calls &calls) noexcept;

private:
  void serve();

  std::mutex mutex_;
  std::condition_variable posted_, shrunk_;
  Calls calls_;
  std::thread::id thread_;
  bool isStarted_ = false;
  bool isStuck_ = false; ///< A caller has given up waiting, and no callback has returned since.
};

} // namespace weft
