#include "binary/compiler_protocol.h"

#include "binary/channel.h"
#include "binary/compiler_limits.h"
#include "binary/compiler_supervisor.h"
#include "binary/serialization.h"

namespace weft {
namespace {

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
  continueUnderSupervisor(socket);
  limitCompilerMemory();
  while (auto message = receiveMessage(socket))
    if (!sendMessage(socket, pack(replyTo(*message, answer)))) return;
}

} // namespace weft
