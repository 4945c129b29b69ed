#pragma once

#include <chrono>
#include <functional>

namespace asio {
class io_context; // NOLINT(readability-identifier-naming): Asio's name.
}

namespace weft::remote {

/// Runs the handlers of some connections, one at a time. A thread that is waiting for one of them runs them itself,
/// which spares a wake-up in each direction. The loop's own thread steps in within a millisecond when there is no such
/// guest. Any thread may call any method.
class Loop {
public:
  /// `failed` runs on the loop, with what a handler threw.
  explicit Loop(std::function<void(const std::exception &)> failed);
  Loop(const Loop &) = delete;
  ~Loop();

  /// No handler runs after this, which must not be called from one.
  void stop();

  void post(std::function<void()> handler);
  void postAfter(std::chrono::microseconds delay, std::function<void()> handler);

  /// Has the loop's thread step in now, for the sake of a caller that will not assist.
  void hurry();
  /// `post` and `hurry` in one step, for a handler that may lead to the loop's destruction.
  void hurry(std::function<void()> handler);

  /// Runs `first` as a handler, ahead of those that are queued, and then others until `isDone`, which is asked after
  /// each. If another guest does so already, it only posts `first`.
  void assist(const std::function<void()> &first, const std::function<bool()> &isDone);

  bool isRunningOnThisThread() const;
  asio::io_context &context() const;

private:
  struct State;
  State *state_; ///< The loop's thread destroys it, since that waits for any look-up of a name to end.
};

} // namespace weft::remote
