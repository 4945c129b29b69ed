#pragma once

#include "support/error.h"

#include <optional>

namespace weft {

/// Keeps a fault on one queue from going unnoticed. A fault is a failure that a device caused, as opposed to one that
/// the application asked for through a user event.
///
/// Until the application has seen the fault, new commands that are ordered after the failed one fail too, just as they
/// would have if they had been enqueued a moment sooner. Until a call has returned an error for it, blocking commands
/// fail. The queue's lock guards all methods.
class QueueFaults {
public:
  /// Which new commands fail.
  enum class Reach : uint8_t {
    None,
    Blocking, ///< Those that the application waits for in the same call.
    Markers,  ///< Also markers and barriers that follow all earlier commands.
    All
  };

  /// Numbers a new command, from 1.
  uint64_t nextPosition() { return ++lastPosition_; }

  /// The fault that a new command inherits, or null. `needed` is the least reach that includes the command.
  const Error *inheritedBy(Reach needed) const { return reach_ >= needed ? &*unreported_ : nullptr; }

  /// A command has failed because of `fault`, which is its own unless `isInherited`.
  void note(const Error &fault, uint64_t position, bool isInherited, Reach reach) noexcept;

  /// The application has got the status of a command that failed.
  void markSeen();

  /// A call is about to return an error for the commands up to `position`. Gives their fault, if there is one.
  std::optional<Error> markReported(uint64_t position);

private:
  std::optional<Error> unreported_; ///< The first one.
  Reach reach_ = Reach::None;
  uint64_t lastPosition_ = 0;
  uint64_t lastFailed_ = 0;
  uint64_t seenAt_ = 0; ///< `lastPosition_` when the application last saw a fault.
};

/// The fault with a code that every call may return.
Error asResultOfCall(const Error &fault);

} // namespace weft
