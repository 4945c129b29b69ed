#pragma once

#include "binary/module.h"
#include "devices/remote/wire/tls.h"

#include <asio/co_spawn.hpp>
#include <asio/steady_timer.hpp>
#include <asio/use_awaitable.hpp>

namespace weft::remote {

/// A connection during its handshakes and greetings. Its methods throw when it fails, or its time runs out.
class Handshake {
public:
  using Side = TlsSocket::Side;

  Handshake(Socket socket, const Key &key, Side side);
  ~Handshake();

  Socket &socket() const { return tls_->socket(); }
  /// Makes what is pending fail, and gives the reason why.
  void abandon(const std::string &reason);

  asio::awaitable<void> secure();
  asio::awaitable<void> send(Bytes greeting);
  asio::awaitable<Bytes> receive();

  /// Ends the greetings.
  std::unique_ptr<Transport> finish();

  /// Of the exception that ended it.
  std::string explain(const std::exception_ptr &failure) const;

private:
  asio::awaitable<void> receiveAll(std::span<char> room);

  std::shared_ptr<TlsSocket> tls_;
  const Side side_;
  const std::shared_ptr<std::string> reason_ = std::make_shared<std::string>(); ///< The timer holds it weakly.
  asio::steady_timer deadline_;
};

} // namespace weft::remote
