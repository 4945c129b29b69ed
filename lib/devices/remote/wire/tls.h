// TLS 1.3 over TCP with a pre-shared key. Only the files that open connections include this, and with it Asio.
#pragma once

#include "devices/remote/wire/key.h"
#include "devices/remote/wire/protocol.h"
#include "devices/remote/wire/transport.h"

#include <utility>

#include <asio/awaitable.hpp>
#include <asio/co_spawn.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/ssl/stream.hpp>
#include <asio/steady_timer.hpp>
#include <asio/use_awaitable.hpp>

namespace weft::remote {

using Socket = asio::ip::tcp::socket;

/// A connection during its handshakes and greetings. Its methods throw when it fails, or its time runs out.
class Handshake {
public:
  enum class Side { Client, Server };

  Handshake(Socket socket, const Key &key, Side side);
  ~Handshake();

  Socket &socket() const;
  /// Makes what is pending fail, and gives the reason why.
  void abandon(const std::string &reason);

  /// Starts TLS, anew if it has run before.
  asio::awaitable<void> secure();
  asio::awaitable<void> send(Bytes greeting);
  asio::awaitable<Bytes> receive();

  /// Ends the greetings.
  std::unique_ptr<Transport> finish();

  /// Of the exception that ended it.
  std::string explain(const std::exception_ptr &failure) const;

  struct Channel;

private:
  std::shared_ptr<Channel> channel_;
  asio::steady_timer deadline_;
  const Side side_;
};

} // namespace weft::remote
