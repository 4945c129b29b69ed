#include "binary/channel.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

namespace weft {
namespace {

// Far above any real program, and low enough to tell a length from stray text.
constexpr uint64_t longestMessage = uint64_t{1} << 32;

bool sendAll(int socket, const void *data, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t count = TEMP_FAILURE_RETRY(send(socket, static_cast<const char *>(data) + done, size - done, MSG_NOSIGNAL));
    if (count <= 0) return false;
    done += count;
  }
  return true;
}

bool receiveAll(int socket, void *data, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t count = TEMP_FAILURE_RETRY(recv(socket, static_cast<char *>(data) + done, size - done, 0));
    if (count <= 0) return false;
    done += count;
  }
  return true;
}

} // namespace

bool sendMessage(int socket, std::string_view message) {
  uint64_t size = message.size();
  return sendAll(socket, &size, sizeof size) && sendAll(socket, message.data(), message.size());
}

std::optional<Bytes> receiveMessage(int socket) {
  uint64_t size = 0;
  if (!receiveAll(socket, &size, sizeof size) || size > longestMessage) return std::nullopt;
  Bytes message(size, '\0');
  if (!receiveAll(socket, message.data(), size)) return std::nullopt;
  return message;
}

} // namespace weft
