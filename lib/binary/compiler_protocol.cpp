#include "binary/compiler_protocol.h"

#include "binary/channel.h"
#include "binary/compiler_limits.h"
#include "binary/serialization.h"

#include <poll.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

namespace weft {
namespace {

/// Ends this process with the application, even in the middle of a compilation. The socket alone would not tell, since
/// a fork of the application keeps it open; and PR_SET_PDEATHSIG follows the parent thread, not the process.
void endWithParent(int socket) {
  constexpr int intervalMilliseconds = 500;
  std::thread([socket, parent = getppid()] {
    pollfd hangUp{.fd = socket, .events = 0};
    while (getppid() == parent && poll(&hangUp, 1, intervalMilliseconds) <= 0) continue;
    std::_Exit(EXIT_SUCCESS);
  }).detach();
}

Reply replyTo(const Bytes &message, const std::function<Reply(const Request &)> &answer) {
  auto request = unpack<Request>(message);
  if (!request) return {.log = "error: weftc cannot read the request; it may be from another build of Weft\n"};
  try {
    CompileTimer timer;
    return answer(*request);
  } catch (const std::exception &error) {
    return {.log = std::string("error: weftc failed: ") + error.what() + '\n'};
  }
}

} // namespace

void serveRequests(int socket, const std::function<Reply(const Request &)> &answer) {
  endWithParent(socket);
  limitCompilerMemory();
  while (auto message = receiveMessage(socket))
    if (!sendMessage(socket, pack(replyTo(*message, answer)))) return;
}

} // namespace weft
