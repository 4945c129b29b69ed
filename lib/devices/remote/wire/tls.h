// TLS 1.3 over TCP with a pre-shared key. Only the files that open connections include this, and with it Asio.
#pragma once

#include "devices/remote/wire/key.h"
#include "devices/remote/wire/transport.h"

#include <utility>

#include <asio/ip/tcp.hpp>
#include <asio/steady_timer.hpp>
#include <openssl/ssl.h>

namespace weft::remote {

using Socket = asio::ip::tcp::socket;

/// OpenSSL works on memory here, so that many records share one system call. Asio's own stream makes a call for each.
/// Pending operations keep the object alive.
class TlsSocket : public std::enable_shared_from_this<TlsSocket> {
public:
  enum class Side { Client, Server };
  using Handler = Transport::Handler;

  TlsSocket(Socket socket, const Key &key) : socket_(std::move(socket)), key_(key) {}

  Socket &socket() { return socket_; }
  void close();

  /// Starts TLS, anew if it has run before. It fails with `protocol_error` if the other side lacks the key.
  void secure(Side side, Handler handler);

  /// Closes the socket once bytes that it sent have gone unacknowledged for `time`.
  void closeIfSilentFor(std::chrono::milliseconds time);

  // As in `Transport`.
  void read(std::span<char> room, Handler handler);
  void write(std::string_view bytes, Handler handler) { writeFrom(bytes, 0, std::move(handler)); }

private:
  void shakeHands(Handler handler);
  void writeFrom(std::string_view bytes, size_t done, Handler handler);
  /// Sends a KeyUpdate. OpenSSL must have no record half written, and room for this one.
  bool updateKey();
  /// Gives no error and no bytes if it needs more from the socket.
  std::pair<std::error_code, size_t> decrypt(std::span<char> room);

  // Between the socket and OpenSSL's memory.
  void fill(std::function<void(std::error_code)> next);
  void drain(std::function<void(std::error_code)> next);

  Socket socket_;
  asio::steady_timer watchdog_{socket_.get_executor()};
  Key key_;
  uint64_t records_ = 0; ///< Sent with the present key.
  std::unique_ptr<SSL, decltype(&SSL_free)> ssl_{nullptr, SSL_free};
  std::unique_ptr<BIO, decltype(&BIO_free)> network_{nullptr, BIO_free};
};

} // namespace weft::remote
