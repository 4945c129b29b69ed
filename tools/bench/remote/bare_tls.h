// The yardstick for the remote driver: blocking OpenSSL over loopback, with the same cipher, and nothing else.
#pragma once

#include "bench/remote/loopback.h"

#include <openssl/ssl.h>

#include <memory>
#include <span>

namespace weft::bench {

/// In a process of its own, as weftd is. Make it before any thread.
class BareServer {
public:
  /// The size of each stream.
  explicit BareServer(size_t streamBytes);
  ~BareServer();
  uint16_t port() const { return listener_.port; }

private:
  const Listener listener_;
  pid_t id_;
};

class BareTls {
public:
  BareTls(Descriptor socket, bool isServer);

  // A client's calls. Each waits for the server's answer.
  void echo();
  void upload(std::span<const char> bytes);
  void download(std::span<char> bytes);

  /// Answers them until the client goes, and then throws.
  [[noreturn]] void serve(std::span<char> memory);

private:
  void write(std::span<const char> bytes);
  void read(std::span<char> bytes);

  const Descriptor socket_;
  std::unique_ptr<SSL, decltype(&SSL_free)> ssl_{nullptr, SSL_free};
};

} // namespace weft::bench
