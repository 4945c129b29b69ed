#include "weftd/links.h"

#include "devices/remote/wire/limits.h"
#include "support/error.h"

#include <unistd.h>

namespace weftd {
namespace {

constexpr Id clientLink = 0;

} // namespace

Links::Links(Loop &loop, const Assignment &assignment, Receiver receive)
    : loop_(loop), assignment_(assignment), receive_(std::move(receive)) {
  loop.post([this] { awaitClient(limits::handshakeTime); });
}

void Links::awaitClient(std::chrono::seconds time) {
  loop_.postAfter(time, [this, visits = clientVisits_] {
    if (visits == clientVisits_) end(Level::Warning, "the client has gone");
  });
}

void Links::end(Level level, const std::string &cause) {
  if (exitStatus_) return;
  log(level, fmt::format("worker {} ends: {}", getpid(), cause));
  exitStatus_ = level == Level::Error ? EXIT_FAILURE : EXIT_SUCCESS;
  // Exiting with bytes unread would reset the connection, and could lose the farewell.
  loop_.postAfter(limits::stopTime, [this] { _exit(*exitStatus_); });
  // An endpoint may have a file, which would outlive the process.
  for (auto &[id, peer] : peers_) peer.connection->bypass().stop(cause);
  for (auto &[link, caller] : callers_) {
    caller.link->bypass().stop(cause);
    caller.link->send(encode<Reply>(Farewell{cause}));
    caller.link->flush();
  }
  exitIfAlone();
}

void Links::exitIfAlone() const {
  if (exitStatus_ && std::ranges::none_of(callers_, [](const auto &entry) { return entry.second.link->isAttached(); }))
    _exit(*exitStatus_);
}

Links::Caller &Links::caller(Id link) {
  Caller &caller = callers_[link];
  auto interrupted = [=, this](const std::string &cause) {
    exitIfAlone();
    if (link != clientLink) return;
    log(Level::Info, fmt::format("worker {} waits for its client: {}", getpid(), cause));
    awaitClient(std::chrono::seconds(assignment_.policy.graceSeconds));
  };
  if (!caller.link)
    caller.link = std::make_shared<Link>(
        loop_, assignment_.policy.fabric.data(),
        Link::Handlers{std::bind_front(&Links::receive, this, link), [this, &caller] { flush(caller); }, interrupted});
  return caller;
}

void Links::accept(int socket) {
  auto reply = [this](Join join) {
    require(join.session == assignment_.session, CL_INVALID_VALUE, "it asks for another session");
    Link &link = *caller(join.link).link;
    require(link.canResumeFrom(join.received), CL_INVALID_VALUE, "a later call has overtaken it");
    // The other side has given up on the old transport, though this one may not have noticed.
    if (link.isAttached()) link.interrupt("it has called again");
    join.received = link.received();
    return join;
  };
  answer(loop_, socket, assignment_.policy.key, reply, [this](Dialed dialed) {
    if (!dialed.transport)
      return log(Level::Warning, fmt::format("worker {} refused a caller: {}", getpid(), dialed.failure));
    Caller &own = caller(dialed.join.link);
    if (own.isDismissed) return;
    // Of two calls at once, the caller has kept at most one.
    if (own.link->isAttached()) return own.link->interrupt("it has called twice");
    own.link->attach(std::move(dialed.transport), dialed.join.received);
    clientVisits_ += dialed.join.link == clientLink;
    flush(own);
  });
}

void Links::receive(Id link, std::string_view message, Bytes &payload) {
  if (exitStatus_) return;
  auto request = decode<Request>(message);
  if (std::holds_alternative<Goodbye>(request)) {
    // The process is gone by the time that the client hears, and so has made room for another session.
    for (auto &[id, caller] : callers_) caller.link->detach();
    return end(Level::Info, "the client has left");
  }
  if (const auto *ping = std::get_if<Ping>(&request)) return caller(link).link->send(encode<Reply>(Answer{ping->id}));
  if (const auto *meeting = std::get_if<Meet>(&request)) return meet(*meeting);
  if (const auto *dismissal = std::get_if<Dismiss>(&request)) {
    require(dismissal->link != clientLink, CL_INVALID_VALUE, "only a peer can be dismissed");
    caller(dismissal->link).isDismissed = true;
    caller(dismissal->link).link->close();
  }
  receive_(link, std::move(request), std::move(payload));
}

void Links::send(std::vector<Outgoing> replies) {
  for (Outgoing &outgoing : replies) {
    if (outgoing.forward)
      forward(*outgoing.forward, outgoing);
    else if (outgoing.isBulk && !outgoing.payload.empty())
      caller(outgoing.link).bulk.push_back(std::move(outgoing));
    else
      caller(outgoing.link)
          .link->send(encode(outgoing.reply), std::move(outgoing.payload),
                      std::holds_alternative<Done>(outgoing.reply) ? Payload::Data : Payload::Private);
  }
  for (auto &[link, caller] : callers_) flush(caller);
}

void Links::flush(Caller &caller) {
  for (auto &[link, bulk, isDismissed] = caller; !bulk.empty() && !link->isBacklogged(); bulk.pop_front())
    link->send(encode(bulk.front().reply), std::move(bulk.front().payload), Payload::Data);
  caller.link->flush();
}

void Links::meet(const Meet &request) {
  auto [entry, isNew] = peers_.try_emplace(request.id);
  require(isNew, CL_INVALID_VALUE, "peer {} is met twice", request.id);
  Peer &peer = entry->second;
  auto received = [this, &peer](Reply &reply, Bytes &) {
    const auto *done = std::get_if<Done>(&reply);
    if (auto waiting = peer.pending.extract(done ? done->id : 0))
      conclude(std::move(waiting.mapped()), done ? done->failure : std::nullopt);
  };
  auto lost = [this, &peer, server = request.server](const std::string &cause) {
    Failure loss{CL_OUT_OF_RESOURCES,
                 fmt::format("one server cannot reach the other at {}: {}", toText(server), cause)};
    log(Level::Info, loss.cause);
    for (auto &[id, reply] : std::exchange(peer.pending, {})) {
      bool isTransfer = std::holds_alternative<Done>(reply);
      conclude(std::move(reply), isTransfer ? std::nullopt : std::optional(loss), isTransfer);
    }
  };
  peer.connection.emplace(loop_, request.server, assignment_.policy.key, Hello{.session = request.session}, request.id,
                          Connection::Handlers{received, [] {}, [&peer] { return !peer.pending.empty(); }, lost},
                          request.fabric == assignment_.policy.fabric.data() ? request.fabric : "");
  // Its answer shows that the link works.
  peer.pending.emplace(0, Answer{request.id});
  peer.connection->send(encode<Request>(Ping{}));
}

void Links::forward(const operation::Forward &forward, Outgoing &outgoing) {
  Peer &peer = peers_.at(forward.peer);
  if (peer.connection->isLost()) return conclude(std::move(outgoing.reply), std::nullopt, true);
  peer.pending.emplace(++peer.lastId, std::move(outgoing.reply));
  peer.connection->send(encode<Request>(forward.allocation));
  peer.connection->send(encode<Request>(Submit{.id = peer.lastId, .operation = operation::Write{forward.target}}),
                        std::move(outgoing.payload), Payload::Data);
  peer.connection->flush();
}

void Links::conclude(Reply reply, const std::optional<Failure> &failure, bool isUndelivered) {
  if (auto *done = std::get_if<Done>(&reply)) {
    done->failure = failure;
    done->isUndelivered = isUndelivered;
  } else if (failure) {
    std::get<Answer>(reply).value = *failure;
  }
  Link &client = *caller(clientLink).link;
  client.send(encode(reply));
  client.flush();
}

} // namespace weftd
