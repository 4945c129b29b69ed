#pragma once

#include "devices/remote/wire/protocol.h"
#include "support/error.h"

#include <atomic>
#include <functional>
#include <mutex>

namespace weft::remote {

class Session;

/// The session that another's server writes to directly. The two share a context, which keeps both alive while a
/// command is under way. Any thread may call any method.
class Peer {
public:
  explicit Peer(Session &session);

  /// Of the link between the servers.
  Id id() const { return id_; }
  bool isReachable() const { return isReachable_; }

  /// Has the server of `caller` connect to the peer, and waits for that. Only the first call does anything.
  void introduceTo(Session &caller);
  /// Gives the link up. What is still on it cannot overwrite the results of later commands.
  void dismiss();

  /// Writes from the client, in place of the link. `done` runs on the peer's loop.
  void write(const Region &target, Bytes bytes, std::function<void(const std::optional<Error> &)> done);

private:
  Session &session_;
  const Id id_;
  std::mutex mutex_;
  bool isIntroduced_ = false;
  std::atomic<bool> isReachable_ = false;
};

} // namespace weft::remote
