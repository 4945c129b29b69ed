#include "bench/remote/bare_tls.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <stdexcept>
#include <vector>

namespace weft::bench {
namespace {

/// About the size of a launch. Its first byte says what the client wants.
using Message = std::array<char, 128>;
constexpr char echoing = 'e', uploading = 'u', downloading = 'd';

/// The connection carries nothing worth hiding.
unsigned giveKey(unsigned char *key) {
  constexpr unsigned size = 32;
  std::memset(key, 1, size);
  return size;
}

} // namespace

BareServer::BareServer(size_t streamBytes) : id_(fork()) {
  if (id_ < 0) throw std::runtime_error("cannot start the bare server");
  if (id_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::vector<char> memory(streamBytes);
  while (true) try {
      BareTls(listener_.accept(), true).serve(memory);
    } catch (const std::runtime_error &) {
      continue; // With the next client.
    }
}

BareServer::~BareServer() {
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

BareTls::BareTls(Descriptor socket, bool isServer) : socket_(std::move(socket)) {
  std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  ssl_.reset(SSL_new(context.get()));
  SSL *ssl = ssl_.get();
  SSL_set_min_proto_version(ssl, TLS1_3_VERSION);
  SSL_set_ciphersuites(ssl, "TLS_AES_128_GCM_SHA256");
  SSL_set_read_ahead(ssl, 1);
  SSL_set_psk_server_callback(ssl, [](SSL *, const char *, unsigned char *key, unsigned) { return giveKey(key); });
  SSL_set_psk_client_callback(ssl, [](SSL *, const char *, char *name, unsigned, unsigned char *key, unsigned) {
    std::memcpy(name, "bare", sizeof "bare");
    return giveKey(key);
  });
  SSL_set_fd(ssl, socket_.number());
  if ((isServer ? SSL_accept(ssl) : SSL_connect(ssl)) != 1) throw std::runtime_error("the bare handshake failed");
}

void BareTls::write(std::span<const char> bytes) {
  size_t size = 0;
  if (!SSL_write_ex(ssl_.get(), bytes.data(), bytes.size(), &size)) throw std::runtime_error("the bare link broke");
}

void BareTls::read(std::span<char> bytes) {
  for (size_t size = 0; !bytes.empty(); bytes = bytes.subspan(size))
    if (!SSL_read_ex(ssl_.get(), bytes.data(), bytes.size(), &size)) throw std::runtime_error("the bare link broke");
}

void BareTls::echo() {
  Message message{echoing};
  write(message);
  read(message);
}

void BareTls::upload(std::span<const char> bytes) {
  Message message{uploading};
  write(message);
  write(bytes);
  read(message);
}

void BareTls::download(std::span<char> bytes) {
  write(Message{downloading});
  read(bytes);
}

void BareTls::serve(std::span<char> memory) {
  for (Message message;;) {
    read(message);
    if (message[0] == uploading) read(memory);
    write(message[0] == downloading ? memory : message);
  }
}

} // namespace weft::bench
