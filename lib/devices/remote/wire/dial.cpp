#include "devices/remote/wire/dial.h"

#include "devices/remote/wire/handshake.h"
#include "devices/remote/wire/limits.h"
#include "support/error.h"

#include <asio/connect.hpp>

namespace weft::remote {
namespace {

using asio::use_awaitable;

struct Attempt {
  Attempt(Socket socket, const Key &key, Handshake::Side side, std::function<void(Dialed)> done)
      : handshake(std::move(socket), key, side), done(std::move(done)) {}

  void end() {
    if (done) std::exchange(done, nullptr)(std::move(result));
  }

  Handshake handshake;
  std::function<void(Dialed)> done;
  Dialed result;
};

void run(Loop &loop, const std::shared_ptr<Attempt> &attempt, asio::awaitable<void> steps) {
  asio::co_spawn(loop.context(), std::move(steps), [attempt](const std::exception_ptr &failure) {
    if (failure)
      attempt->result.failure = attempt->handshake.explain(failure);
    else
      attempt->result.transport = attempt->handshake.finish();
    attempt->end();
  });
}

asio::awaitable<void> call(std::shared_ptr<Attempt> attempt, Address server, Hello hello, Join join) {
  auto &[handshake, done, result] = *attempt;
  asio::ip::tcp::resolver resolver(handshake.socket().get_executor());
  auto endpoints = co_await resolver.async_resolve(server.host, std::to_string(server.port), use_awaitable);
  if (!done) throw std::runtime_error("given up");
  co_await asio::async_connect(handshake.socket(), endpoints, use_awaitable);
  co_await handshake.secure();
  co_await handshake.send(encode(hello));
  result.admission = decode<Admission>(co_await handshake.receive());
  if (!result.admission.refusal.empty()) throw std::runtime_error(result.admission.refusal);

  // The state of TLS cannot move to another process, so the worker shakes hands afresh.
  co_await handshake.secure();
  join.session = result.admission.session;
  co_await handshake.send(encode(join));
  result.join = decode<Join>(co_await handshake.receive());
}

asio::awaitable<void> pickUp(std::shared_ptr<Attempt> attempt, std::function<Join(const Join &)> reply) {
  auto &[handshake, done, result] = *attempt;
  co_await handshake.secure();
  result.join = decode<Join>(co_await handshake.receive());
  co_await handshake.send(encode(reply(result.join)));
}

} // namespace

void dial(Loop &loop, Address server, const Key &key, Hello hello, Join join, std::function<void(Dialed)> done) {
  auto attempt = std::make_shared<Attempt>(Socket(loop.context()), key, Handshake::Side::Client, std::move(done));
  run(loop, attempt, call(attempt, std::move(server), hello, join));
  // Looking up a name cannot be cut short.
  loop.postAfter(limits::handshakeTime + limits::redialInterval, [pending = std::weak_ptr(attempt)] {
    if (std::shared_ptr late = pending.lock()) {
      late->result.failure = fmt::format("the name was not found within {} seconds", limits::handshakeTime.count());
      late->end();
    }
  });
}

void answer(Loop &loop, int socket, const Key &key, std::function<Join(const Join &)> reply,
            std::function<void(Dialed)> done) {
  // The family only matters for addresses, which are not asked for.
  auto attempt = std::make_shared<Attempt>(Socket(loop.context(), asio::ip::tcp::v6(), socket), key,
                                           Handshake::Side::Server, std::move(done));
  run(loop, attempt, pickUp(attempt, std::move(reply)));
}

} // namespace weft::remote
