#include "devices/remote/wire/tls.h"

#include "devices/remote/wire/limits.h"
#include "support/error.h"

#include <asio/read.hpp>
#include <asio/redirect_error.hpp>
#include <asio/write.hpp>
#include <fcntl.h>
#include <netinet/tcp.h>

namespace weft::remote {
namespace {

using asio::use_awaitable;
using Stream = asio::ssl::stream<Socket &>;

constexpr std::string_view identity = "weft";

int keySlot() {
  static const int slot = SSL_get_ex_new_index(0, nullptr, nullptr, nullptr, nullptr);
  return slot;
}

unsigned giveKey(SSL *ssl, unsigned char *room) {
  const Key &key = *static_cast<const Key *>(SSL_get_ex_data(ssl, keySlot()));
  return std::ranges::copy(key, room).out - room;
}

/// It trusts no certificate, and has none: a handshake succeeds through the key or not at all.
asio::ssl::context *createContext() {
  auto *context = new asio::ssl::context(asio::ssl::context::tlsv13);
  SSL_CTX *handle = context->native_handle();
  SSL_CTX_set_ciphersuites(handle, "TLS_AES_128_GCM_SHA256:TLS_CHACHA20_POLY1305_SHA256");
  // Nothing may follow a greeting, since a second handshake does.
  SSL_CTX_set_num_tickets(handle, 0);
  SSL_CTX_set_psk_server_callback(handle, [](SSL *ssl, const char *name, unsigned char *key, unsigned) {
    return name == identity ? giveKey(ssl, key) : 0;
  });
  SSL_CTX_set_psk_client_callback(handle, [](SSL *ssl, const char *, char *name, unsigned, unsigned char *key, unsigned) {
    name[identity.copy(name, identity.size())] = '\0';
    return giveKey(ssl, key);
  });
  return context;
}

void tune(Socket &socket) {
  auto set = [&](int level, int name, int value) { setsockopt(socket.native_handle(), level, name, &value, sizeof value); };
  fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  // What lies unsent in the kernel cannot be overtaken.
  set(IPPROTO_TCP, TCP_NOTSENT_LOWAT, limits::pieceBytes);
  // An idle peer's kernel answers these, even while a debugger holds the process.
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 10);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 5);
  set(IPPROTO_TCP, TCP_KEEPCNT, 3);
}

} // namespace

/// Pending operations keep it alive.
struct Handshake::Channel {
  void close() {
    std::error_code ignored;
    socket.close(ignored);
  }

  Socket socket;
  Key key;
  std::optional<Stream> stream;
  std::string reason;
};

namespace {

class TlsTransport final : public Transport {
public:
  explicit TlsTransport(std::shared_ptr<Handshake::Channel> channel) : channel_(std::move(channel)) {}
  ~TlsTransport() override { channel_->close(); }

  void read(std::span<char> room, Handler handler) override {
    channel_->stream->async_read_some(asio::buffer(room.data(), room.size()), Keeping{channel_, std::move(handler)});
  }

  void write(std::string_view bytes, Handler handler) override {
    asio::async_write(*channel_->stream, asio::buffer(bytes), Keeping{channel_, std::move(handler)});
  }

private:
  struct Keeping {
    std::shared_ptr<Handshake::Channel> channel;
    Handler handler;
    void operator()(std::error_code error, size_t bytes) const { handler(error, bytes); }
  };

  const std::shared_ptr<Handshake::Channel> channel_;
};

} // namespace

Handshake::Handshake(Socket socket, const Key &key, Side side)
    : channel_(std::make_shared<Channel>(Channel{std::move(socket), key})),
      deadline_(channel_->socket.get_executor(), limits::handshakeTime), side_(side) {
  deadline_.async_wait([channel = channel_](std::error_code cancelled) {
    if (cancelled) return;
    channel->reason = fmt::format("no handshake within {} seconds", limits::handshakeTime.count());
    channel->close();
  });
}

Handshake::~Handshake() {
  if (channel_) channel_->close();
}

Socket &Handshake::socket() const { return channel_->socket; }

void Handshake::abandon(const std::string &reason) {
  channel_->reason = reason;
  channel_->close();
}

asio::awaitable<void> Handshake::secure() {
  static asio::ssl::context &context = *createContext();
  tune(socket());
  Stream &stream = channel_->stream.emplace(socket(), context);
  SSL_set_ex_data(stream.native_handle(), keySlot(), &channel_->key);
  if (side_ == Side::Client) stream.set_verify_mode(asio::ssl::verify_peer);
  std::error_code error;
  co_await stream.async_handshake(side_ == Side::Client ? Stream::client : Stream::server,
                                  asio::redirect_error(use_awaitable, error));
  if (error.category() == asio::error::get_ssl_category())
    fail(CL_OUT_OF_RESOURCES, "the other side has another key, or is not Weft ({})", error.message());
  if (error) throw std::system_error(error);
}

asio::awaitable<void> Handshake::send(Bytes greeting) {
  uint32_t size = greeting.size();
  greeting.insert(0, reinterpret_cast<const char *>(&size), sizeof size);
  co_await asio::async_write(*channel_->stream, asio::buffer(greeting), use_awaitable);
}

asio::awaitable<Bytes> Handshake::receive() {
  uint32_t size = 0;
  co_await asio::async_read(*channel_->stream, asio::buffer(&size, sizeof size), use_awaitable);
  require(size <= limits::greetingBytes, CL_OUT_OF_RESOURCES, "a greeting of {} bytes is over the limit of {}", size,
          limits::greetingBytes);
  Bytes greeting(size, '\0');
  co_await asio::async_read(*channel_->stream, asio::buffer(greeting), use_awaitable);
  co_return greeting;
}

std::unique_ptr<Transport> Handshake::finish() {
  deadline_.cancel();
  return std::make_unique<TlsTransport>(std::move(channel_));
}

std::string Handshake::explain(const std::exception_ptr &failure) const try {
  if (channel_ && !channel_->reason.empty()) return channel_->reason;
  std::rethrow_exception(failure);
} catch (const std::exception &error) {
  return error.what();
}

} // namespace weft::remote
