#include "devices/remote/wire/tls.h"

#include "devices/remote/wire/limits.h"
#include "support/error.h"

#include <asio/post.hpp>
#include <asio/write.hpp>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <openssl/err.h>

namespace weft::remote {
namespace {

/// In each direction: a piece, with the overhead of its records.
constexpr size_t bufferBytes = limits::pieceBytes + (16 << 10);

constexpr std::string_view identity = "weft";

unsigned giveKey(SSL *ssl, unsigned char *room) {
  const Key &key = *static_cast<const Key *>(SSL_get_app_data(ssl));
  return std::ranges::copy(key, room).out - room;
}

/// It trusts no certificate, and has none: a handshake succeeds through the key or not at all.
SSL_CTX *createContext() {
  SSL_CTX *context = SSL_CTX_new(TLS_method());
  require(context, CL_OUT_OF_RESOURCES, "cannot set up OpenSSL");
  SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE);
  SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256:TLS_CHACHA20_POLY1305_SHA256");
  // Nothing may follow a greeting, since a second handshake does.
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_psk_server_callback(context, [](SSL *ssl, const char *name, unsigned char *key, unsigned) {
    return name == identity ? giveKey(ssl, key) : 0;
  });
  SSL_CTX_set_psk_client_callback(context,
                                  [](SSL *ssl, const char *, char *name, unsigned, unsigned char *key, unsigned) {
                                    name[identity.copy(name, identity.size())] = '\0';
                                    return giveKey(ssl, key);
                                  });
  return context;
}

void tune(Socket &socket) {
  auto set = [&](int level, int name, int value) {
    setsockopt(socket.native_handle(), level, name, &value, sizeof value);
  };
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

/// Keep-alive probes stop while bytes are under way, and Linux then retransmits for some 15 minutes. TCP_USER_TIMEOUT
/// would shorten that, but would also drop a peer that a debugger holds, whose window is closed.
bool hasBeenSilent(Socket &socket, std::chrono::milliseconds time) {
  tcp_info state{};
  socklen_t size = sizeof state;
  getsockopt(socket.native_handle(), IPPROTO_TCP, TCP_INFO, &state, &size);
  // The answer to the latest probe may be on its way.
  bool isOwed = state.tcpi_retransmits > 0 || state.tcpi_probes > 1;
  return isOwed && std::chrono::milliseconds(state.tcpi_last_ack_recv) >= time;
}

/// What a call that did not succeed means: nothing if OpenSSL only waits for the network. The thread's queue
/// of errors must have been empty before the call, and is so afterwards.
std::error_code verdict(SSL *ssl) {
  if (int cause = SSL_get_error(ssl, 0); cause == SSL_ERROR_WANT_READ || cause == SSL_ERROR_WANT_WRITE) return {};
  ERR_clear_error();
  return std::make_error_code(std::errc::protocol_error);
}

} // namespace

void TlsSocket::close() {
  std::error_code ignored;
  ignored = socket_.close(ignored);
}

void TlsSocket::closeIfSilentFor(std::chrono::milliseconds time) {
  watchdog_.expires_after(time / 5);
  watchdog_.async_wait([weak = weak_from_this(), time](std::error_code) {
    if (std::shared_ptr self = weak.lock(); self && self->socket_.is_open())
      hasBeenSilent(self->socket_, time) ? self->close() : self->closeIfSilentFor(time);
  });
}

void TlsSocket::secure(Side side, Handler handler) {
  static SSL_CTX *const context = createContext();
  tune(socket_);
  BIO *inner = nullptr, *outer = nullptr;
  ssl_.reset(SSL_new(context));
  if (!ssl_ || !BIO_new_bio_pair(&inner, bufferBytes, &outer, bufferBytes)) throw std::bad_alloc();
  network_.reset(outer);
  records_ = 0;
  SSL_set_bio(ssl_.get(), inner, inner);
  SSL_set_app_data(ssl_.get(), &key_);
  if (side == Side::Client) {
    SSL_set_verify(ssl_.get(), SSL_VERIFY_PEER, nullptr);
    SSL_set_connect_state(ssl_.get());
  } else {
    SSL_set_accept_state(ssl_.get());
  }
  shakeHands(std::move(handler));
}

void TlsSocket::shakeHands(Handler handler) {
  ERR_clear_error();
  bool isDone = SSL_do_handshake(ssl_.get()) == 1;
  std::error_code refusal = isDone ? std::error_code() : verdict(ssl_.get());
  // After a refusal this sends the alert that tells the other side.
  drain([=, this, handler = std::move(handler)](std::error_code error) {
    if (isDone || refusal || error) return handler(refusal ? refusal : error, 0);
    fill([=, this](std::error_code error) { error ? handler(error, 0) : shakeHands(handler); });
  });
}

std::pair<std::error_code, size_t> TlsSocket::decrypt(std::span<char> room) {
  ERR_clear_error();
  size_t total = 0;
  for (size_t size = 0; total < room.size(); total += size)
    if (!SSL_read_ex(ssl_.get(), &room[total], room.size() - total, &size)) return {verdict(ssl_.get()), total};
  return {{}, total};
}

void TlsSocket::read(std::span<char> room, Handler handler) {
  if (auto [error, size] = decrypt(room); error || size)
    return asio::post(socket_.get_executor(), std::bind_front(std::move(handler), error, size));
  fill([this, room, handler = std::move(handler)](std::error_code failure) mutable {
    auto [error, size] = failure ? std::pair(failure, size_t{0}) : decrypt(room);
    error || size ? handler(error, size) : read(room, std::move(handler));
  });
}

/// Each side updates the key that it sends with. Asking the other to follow would make its reads write.
bool TlsSocket::updateKey() {
  records_ = 0;
  return SSL_key_update(ssl_.get(), SSL_KEY_UPDATE_NOT_REQUESTED) == 1 && SSL_do_handshake(ssl_.get()) == 1;
}

void TlsSocket::writeFrom(std::string_view bytes, size_t done, Handler handler) {
  ERR_clear_error();
  std::error_code refusal;
  // The loop stops right after a key's last record, and all that it wrote has been drained since.
  if (records_ >= limits::recordsPerKey && !updateKey()) {
    ERR_clear_error();
    refusal = std::make_error_code(std::errc::protocol_error);
  }
  for (size_t size = 0; !refusal && done < bytes.size() && records_ < limits::recordsPerKey; done += size) {
    if (!SSL_write_ex(ssl_.get(), &bytes[done], bytes.size() - done, &size)) {
      refusal = verdict(ssl_.get());
      break;
    }
    records_ += (size + SSL3_RT_MAX_PLAIN_LENGTH - 1) / SSL3_RT_MAX_PLAIN_LENGTH;
  }
  drain([=, this, handler = std::move(handler)](std::error_code error) mutable {
    if (refusal || error || done == bytes.size()) return handler(refusal ? refusal : error, done);
    writeFrom(bytes, done, std::move(handler));
  });
}

void TlsSocket::fill(std::function<void(std::error_code)> next) {
  char *room = nullptr;
  int size = BIO_nwrite0(network_.get(), &room);
  socket_.async_read_some(asio::buffer(room, std::max(size, 0)),
                          [self = shared_from_this(), next = std::move(next)](std::error_code error, size_t size) {
                            char *unused = nullptr;
                            if (!self->socket_.is_open()) error = asio::error::operation_aborted;
                            if (!error) BIO_nwrite(self->network_.get(), &unused, size);
                            next(error);
                          });
}

/// The memory is a ring, so this may take two writes.
void TlsSocket::drain(std::function<void(std::error_code)> next) {
  char *bytes = nullptr;
  int size = std::max(BIO_nread0(network_.get(), &bytes), 0);
  asio::async_write(socket_, asio::buffer(bytes, size),
                    [self = shared_from_this(), next = std::move(next)](std::error_code error, size_t size) mutable {
                      char *unused = nullptr;
                      if (!self->socket_.is_open()) error = asio::error::operation_aborted;
                      if (!error && size) BIO_nread(self->network_.get(), &unused, size);
                      error || !BIO_ctrl_pending(self->network_.get()) ? next(error) : self->drain(std::move(next));
                    });
}

} // namespace weft::remote
