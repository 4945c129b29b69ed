#include "devices/remote/peer.h"

#include "devices/remote/session.h"
#include "support/log.h"

namespace weft::remote {
namespace {

/// A link's id is known to two sessions, so it must differ from those of both.
std::atomic<Id> nextLinkId = Id{1} << 60;

/// A write that core does not know of. It holds its own bytes and command.
class Delivery final : private driver::Observer, public Task {
public:
  Delivery(const Region &target, Bytes bytes, std::function<void(const std::optional<Error> &)> done)
      : Task(write_, *this), bytes_(std::move(bytes)),
        write_(driver::Copy{{nullptr, packed(target, bytes_, 0)}, {&whole_, target}}), done_(std::move(done)) {}

private:
  void assist() override {}
  bool isTimed() const override { return false; }
  void started() noexcept override {}
  void finished(const driver::Completion &result) noexcept override { done_(result.error); }

  const Memory whole_{}; ///< Its address is zero, so that offsets in it are the addresses of the protocol.
  const Bytes bytes_;
  const driver::Command write_;
  const std::function<void(const std::optional<Error> &)> done_;
};

} // namespace

Peer::Peer(Session &session) : session_(session), id_(nextLinkId++) {}

void Peer::introduceTo(Session &caller) {
  std::lock_guard lock(mutex_);
  if (std::exchange(isIntroduced_, true)) return;
  try {
    caller.ask<std::monostate>(Meet{id_, session_.server(), session_.token(), caller.fabric()});
    isReachable_ = true;
  } catch (const Error &error) {
    log(fmt::format("buffers go from {} to {} by way of the client: {}", toText(caller.server()),
                    toText(session_.server()), error.what()));
  }
}

void Peer::dismiss() {
  if (!isReachable_) return;
  // First, so that it precedes the writes of any thread that finds the peer unreachable.
  session_.send(Dismiss{id_});
  isReachable_ = false;
  log(fmt::format("a direct link to {} is lost, so its buffers go by way of the client", toText(session_.server())));
}

void Peer::write(const Region &target, Bytes bytes, std::function<void(const std::optional<Error> &)> done) {
  session_.submit(makeRef<Delivery>(target, std::move(bytes), std::move(done)));
  session_.flush();
}

} // namespace weft::remote
