#include "devices/remote/wire/handshake.h"

#include "devices/remote/wire/limits.h"
#include "support/error.h"

namespace weft::remote {
namespace {

class TlsTransport final : public Transport {
public:
  explicit TlsTransport(std::shared_ptr<TlsSocket> tls) : tls_(std::move(tls)) {
    tls_->closeIfSilentFor(limits::silenceTime);
  }
  ~TlsTransport() override { tls_->close(); }

  std::string localHost() const override {
    std::error_code isClosed;
    const asio::ip::address address = tls_->socket().local_endpoint(isClosed).address();
    const bool isMapped = address.is_v6() && address.to_v6().is_v4_mapped();
    return isMapped ? make_address_v4(asio::ip::v4_mapped, address.to_v6()).to_string() : address.to_string();
  }

  void read(std::span<char> room, Handler handler) override { tls_->read(room, std::move(handler)); }
  void write(std::string_view bytes, Handler handler) override { tls_->write(bytes, std::move(handler)); }

private:
  const std::shared_ptr<TlsSocket> tls_;
};

/// Awaits an operation that `start` gives a handler to.
asio::awaitable<size_t> completionOf(std::function<void(Transport::Handler)> start) {
  return asio::async_initiate<decltype(asio::use_awaitable), void(std::error_code, size_t)>(
      [start = std::move(start)](auto resume) {
        start([once = std::make_shared<decltype(resume)>(std::move(resume))](std::error_code error, size_t size) {
          (*once)(error, size);
        });
      },
      asio::use_awaitable);
}

} // namespace

Handshake::Handshake(Socket socket, const Key &key, Side side)
    : tls_(std::make_shared<TlsSocket>(std::move(socket), key)), side_(side),
      deadline_(tls_->socket().get_executor(), limits::handshakeTime) {
  deadline_.async_wait([this, alive = std::weak_ptr(reason_)](std::error_code) {
    if (!alive.expired() && tls_) abandon(fmt::format("no handshake within {} seconds", limits::handshakeTime.count()));
  });
}

Handshake::~Handshake() {
  if (tls_) tls_->close();
}

void Handshake::abandon(const std::string &reason) {
  *reason_ = reason;
  tls_->close();
}

asio::awaitable<void> Handshake::secure() {
  co_await completionOf([this](Transport::Handler handler) { tls_->secure(side_, std::move(handler)); });
}

asio::awaitable<void> Handshake::send(Bytes greeting) {
  uint32_t size = greeting.size();
  greeting.insert(0, reinterpret_cast<const char *>(&size), sizeof size);
  co_await completionOf([&](Transport::Handler handler) { tls_->write(greeting, std::move(handler)); });
}

asio::awaitable<void> Handshake::receiveAll(std::span<char> room) {
  while (!room.empty())
    room =
        room.subspan(co_await completionOf([&](Transport::Handler handler) { tls_->read(room, std::move(handler)); }));
}

asio::awaitable<Bytes> Handshake::receive() {
  uint32_t size = 0;
  co_await receiveAll({reinterpret_cast<char *>(&size), sizeof size});
  require(size <= limits::greetingBytes, CL_OUT_OF_RESOURCES, "a greeting of {} bytes is over the limit of {}", size,
          limits::greetingBytes);
  Bytes greeting(size, '\0');
  co_await receiveAll(greeting);
  co_return greeting;
}

std::unique_ptr<Transport> Handshake::finish() { return std::make_unique<TlsTransport>(std::move(tls_)); }

std::string Handshake::explain(const std::exception_ptr &failure) const try {
  if (!reason_->empty()) return *reason_;
  std::rethrow_exception(failure);
} catch (const std::system_error &error) {
  return error.code() == std::errc::protocol_error ? "the other side has another key, or is not Weft" : error.what();
} catch (const std::exception &error) {
  return error.what();
}

} // namespace weft::remote
