// Large payloads of a link can go around TLS, by RDMA.
//
// The sender keeps the payload, and sends a `Window` with its address and memory key ahead of the message. The receiver
// reads it through the fabric, and holds the message and all later ones until it has. If anything goes wrong, both
// sides close the fabric, and send what has not been fetched over TLS. So the link's order and reliability stay.
#pragma once

#include "devices/remote/wire/fabric.h"
#include "devices/remote/wire/loop.h"

#include <deque>

namespace weft::remote {

/// Only for use on a `Loop`.
class Bypass : public std::enable_shared_from_this<Bypass> {
public:
  struct Handlers {
    std::function<void(const Notice &, Bytes payload)> send;
    std::function<void(std::string_view message, Bytes &payload)> deliver;
    /// Follows the calls of the two above that no call of a method has caused.
    std::function<void()> settled;
  };

  /// With an empty provider, it declines each offer.
  Bypass(Loop &loop, std::string provider, Handlers handlers)
      : loop_(loop), provider_(std::move(provider)), handlers_(std::move(handlers)) {}

  /// This side's address for the other, as TLS has it.
  void setHost(std::string host) { host_ = std::move(host); }
  /// The calling side starts with this. Only the first call does anything.
  void offer();
  /// Closes the fabric if it is open, tells the other side, and sends it what it has not fetched.
  void stop(const std::string &cause);
  /// For a link that is lost. No handler is called after this.
  void close();

  /// Takes the payload of the next message that is sent, if the fabric is open and it is large.
  void divert(Bytes &payload);
  bool isBacklogged() const;
  /// Memory that an earlier payload has left, or none. Fresh memory would cost a page fault for each 4 KiB.
  Bytes takeSpare();

  void receive(const Notice &notice, Bytes &payload);
  /// Delivers the message in its turn.
  void receive(std::string_view message, Bytes &payload);

private:
  struct Arrival {
    std::optional<uint64_t> window; ///< Its number, while the payload is missing.
    Bytes payload;
    std::optional<Bytes> message;
  };

  /// Runs the step, and falls back to TLS if it throws.
  void attempt(const std::function<void()> &step);
  void fallBack(const std::string &cause);
  void take(const notice::Offer &offer, Bytes &);
  void take(const notice::Window &window, Bytes &);
  void take(const notice::Fetched &fetched, Bytes &);
  void take(const notice::Closed &closed, Bytes &) { fallBack(closed.cause); }
  void take(const notice::Resent &resent, Bytes &payload);
  void open();
  void keepSpare(Bytes bytes);
  /// Notes the reads that have ended, and polls again later if there is need.
  void collect();
  /// Delivers the messages whose payloads have come.
  void advance();
  void pollSoon();
  void noteActivity();

  Loop &loop_;
  const std::string provider_;
  const Handlers handlers_;
  std::string host_;
  bool isOpen_ = false, isClosed_ = false, isPolling_ = false;
  uint64_t timers_ = 0;    ///< Only the latest counts.
  unsigned idlePolls_ = 0; ///< Since anything moved.

  std::vector<Bytes> spares_;
  std::deque<Bytes> exposed_;
  uint64_t withdrawn_ = 0, exposedBytes_ = 0;
  std::deque<Arrival> arrivals_;
  uint64_t announced_ = 0, fetched_ = 0; ///< Of the other side's windows.
  std::chrono::steady_clock::time_point lastProgress_;
  std::optional<Fabric> fabric_; ///< Last, so that it closes before the memory that it uses goes.
};

} // namespace weft::remote
