#include "bench/remote/loopback.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <stdexcept>

namespace weft::bench {
namespace {

sockaddr_in addressOf(uint16_t port) { return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}}; }

Descriptor withoutDelay(int socket) {
  int yes = 1;
  setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
  return Descriptor(socket);
}

Descriptor newSocket() { return withoutDelay(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)); }

} // namespace

Listener::Listener() : socket(newSocket()) {
  sockaddr_in address = addressOf(0);
  socklen_t size = sizeof address;
  auto *generic = reinterpret_cast<sockaddr *>(&address);
  if (bind(socket.number(), generic, size) != 0 || listen(socket.number(), SOMAXCONN) != 0 ||
      getsockname(socket.number(), generic, &size) != 0)
    throw std::runtime_error("cannot listen on loopback");
  port = ntohs(address.sin_port);
}

Descriptor Listener::accept() const { return withoutDelay(accept4(socket.number(), nullptr, nullptr, SOCK_CLOEXEC)); }

Descriptor connectTo(uint16_t port) {
  Descriptor socket = newSocket();
  sockaddr_in address = addressOf(port);
  if (connect(socket.number(), reinterpret_cast<sockaddr *>(&address), sizeof address) != 0) return {};
  return socket;
}

} // namespace weft::bench
