#pragma once

#include "devices/remote/wire/dial.h"
#include "devices/remote/wire/link.h"

#include <atomic>

namespace weft::remote {

/// The calling end of a link. It dials, notices a dead transport, and dials again until the server's grace period is
/// over. Only for use on its loop, which it must outlast.
class Connection {
public:
  struct Handlers {
    std::function<void(Reply &, Bytes &payload)> received;
    std::function<void()> settled;                      ///< See `Link`.
    std::function<bool()> isWaiting;                    ///< For a reply.
    std::function<void(const std::string &cause)> lost; ///< Once, and then no handler is called again.
  };

  /// `fabric` is the provider that it asks for, or empty.
  Connection(Loop &loop, Address server, const Key &key, Hello hello, Id link, Handlers handlers,
             std::string fabric = {});

  void send(std::string_view request, Bytes payload = {}, Payload kind = Payload::Private);
  void flush() { link_->flush(); }
  Bypass &bypass() const { return link_->bypass(); }
  bool isBacklogged() const { return link_->isBacklogged(); }

  /// Set once a reply has come.
  const Token &session() const { return *hello_.session; }
  bool isLost() const { return isLost_; }
  /// Whether a call that began after that time has failed. Any thread may ask.
  bool hasFailedSince(std::chrono::steady_clock::time_point time) const { return lastFailedCall_.load() > time; }
  /// Ends the session. The connection is lost when the server hangs up, or at the latest after `limits::farewellTime`.
  void leave();
  void lose(const std::string &cause);

private:
  void open();
  void opened(Dialed dialed);
  void receive(std::string_view message, Bytes &payload);
  void interrupt(const std::string &cause);
  void watch(uint64_t received, unsigned silence);

  Loop &loop_;
  const Address server_;
  const Key key_;
  Hello hello_;
  const Id linkId_;
  const Handlers handlers_;
  const std::shared_ptr<Link> link_;

  std::chrono::seconds grace_{};
  std::chrono::steady_clock::time_point deadline_; ///< Of an interruption.
  std::chrono::steady_clock::time_point lastCall_;
  std::atomic<std::chrono::steady_clock::time_point> lastFailedCall_; ///< When it began.
  bool isWatching_ = false, isLeaving_ = false, isLost_ = false;
};

/// As in `host:port` and `[::1]:port`.
std::string toText(const Address &address);

} // namespace weft::remote
