#include "devices/remote/wire/connection.h"

#include "devices/remote/wire/limits.h"
#include "support/log.h"

#include <fmt/core.h>

namespace weft::remote {

Connection::Connection(Loop &loop, Address server, const Key &key, Hello hello, Id link, Handlers handlers,
                       std::string fabric)
    : loop_(loop), server_(std::move(server)), key_(key), hello_(hello), linkId_(link), handlers_(std::move(handlers)),
      link_(std::make_shared<Link>(loop, std::move(fabric),
                                   Link::Handlers{.received = std::bind_front(&Connection::receive, this),
                                                  .settled = handlers_.settled,
                                                  .interrupted = std::bind_front(&Connection::interrupt, this)})) {
  open();
}

void Connection::open() {
  lastCall_ = std::chrono::steady_clock::now();
  dial(loop_, server_, key_, hello_, {.link = linkId_, .received = link_->received()},
       std::bind_front(&Connection::opened, this));
}

void Connection::opened(Dialed dialed) {
  if (isLost_) return;
  if (dialed.transport) {
    hello_.session = dialed.admission.session;
    grace_ = std::chrono::seconds(dialed.admission.graceSeconds);
    link_->attach(std::move(dialed.transport), dialed.join.received);
    link_->bypass().offer();
    link_->flush();
    handlers_.settled();
  } else if (!dialed.admission.refusal.empty() || std::chrono::steady_clock::now() >= deadline_) {
    if (hello_.session) log(fmt::format("giving up on {}: {}", toText(server_), dialed.failure));
    lose(dialed.failure);
  } else {
    // Even a refused connection may come from a tunnel that is restarting, in front of a session that lives.
    lastFailedCall_ = lastCall_;
    loop_.postAfter(limits::redialInterval, [this] { open(); });
  }
}

void Connection::receive(std::string_view message, Bytes &payload) {
  auto reply = decode<Reply>(message);
  const auto *farewell = std::get_if<Farewell>(&reply);
  if (!farewell) return handlers_.received(reply, payload);
  log(fmt::format("{} has ended the session: {}", toText(server_), farewell->cause));
  lose("the session has ended: " + farewell->cause);
}

void Connection::interrupt(const std::string &cause) {
  if (isLeaving_) return lose("the process is ending");
  log(fmt::format("the connection to {} broke ({}); trying again for {} seconds", toText(server_), cause,
                  grace_.count()));
  deadline_ = std::chrono::steady_clock::now() + grace_;
  open();
}

void Connection::leave() {
  send(encode<Request>(Goodbye{}));
  flush();
  isLeaving_ = true;
  loop_.postAfter(link_->isAttached() ? limits::farewellTime : std::chrono::milliseconds(), [this] { interrupt({}); });
}

void Connection::lose(const std::string &cause) {
  if (std::exchange(isLost_, true)) return;
  link_->close();
  handlers_.lost(cause);
}

void Connection::send(std::string_view request, Bytes payload, Payload kind) {
  if (isLost_) return;
  link_->send(request, std::move(payload), kind);
  if (!isWatching_) watch(link_->received(), 0);
}

/// Counts pings and not time, so that a process that was suspended does not blame the server.
void Connection::watch(uint64_t received, unsigned silence) {
  isWatching_ = true;
  loop_.postAfter(limits::pingInterval, [=, this] {
    isWatching_ = false;
    if (isLost_ || !handlers_.isWaiting()) return;
    unsigned unanswered = link_->isAttached() && link_->received() == received ? silence + 1 : 0;
    if (unanswered > limits::silentPings) {
      link_->interrupt("the server is silent");
    } else if (unanswered) {
      link_->ping();
      link_->flush();
    }
    watch(link_->received(), unanswered);
  });
}

std::string toText(const Address &address) {
  bool hasColon = address.host.find(':') != std::string::npos;
  return fmt::format("{}:{}", hasColon ? "[" + address.host + "]" : address.host, address.port);
}

} // namespace weft::remote
