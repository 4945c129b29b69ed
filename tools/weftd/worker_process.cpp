#include "weftd/worker_process.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

namespace weftd {
namespace {

constexpr int workersControl = 3;

void check(bool holds, const char *action) {
  if (!holds) throw std::system_error(errno, std::generic_category(), action);
}

/// A message of one byte, with room for one descriptor.
struct Envelope {
  Envelope() = default;
  Envelope(const Envelope &) = delete;

  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> room{};
  msghdr message{.msg_iov = &data, .msg_iovlen = 1, .msg_control = room.data(), .msg_controllen = room.size()};
};

} // namespace

WorkerProcess::WorkerProcess(const Assignment &assignment, std::string client) : client_(std::move(client)) {
  std::array<int, 2> ends{};
  check(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0, "cannot start a worker");
  control_ = weft::Descriptor(ends[0]);
  weft::Descriptor farEnd(ends[1]);
  check(send(control_.number(), &assignment, sizeof assignment, MSG_NOSIGNAL) > 0, "cannot start a worker");

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, farEnd.number(), workersControl);
  posix_spawn_file_actions_addclosefrom_np(&files, workersControl + 1);
  std::string name = "weftd", option = "--worker=" + std::to_string(workersControl);
  std::array<char *, 3> arguments{name.data(), option.data(), nullptr};
  // By this path it is the same program even after an upgrade has replaced the file.
  errno = posix_spawn(&id_, "/proc/self/exe", &files, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  check(id_ > 0, "cannot start a worker");
  log(Level::Info, fmt::format("worker {} serves device {} to {}", id_, assignment.device, client_));
}

WorkerProcess::~WorkerProcess() {
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

bool WorkerProcess::hasEnded() {
  int status = 0;
  if (waitpid(id_, &status, WNOHANG) == 0) return false;
  fatalSignal_ = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  if (fatalSignal_)
    log(Level::Error, fmt::format("worker {} of {} died: {}", id_, client_, strsignal(fatalSignal_)));
  else
    log(Level::Info, fmt::format("worker {} of {} has ended", id_, client_));
  id_ = 0;
  return true;
}

void WorkerProcess::hand(int socket) const {
  Envelope envelope;
  cmsghdr &header = *CMSG_FIRSTHDR(&envelope.message);
  header = {.cmsg_len = CMSG_LEN(sizeof socket), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(&header), &socket, sizeof socket);
  check(sendmsg(control_.number(), &envelope.message, MSG_NOSIGNAL | MSG_DONTWAIT) > 0, "cannot reach the worker");
}

Assignment receiveAssignment(int control) {
  Assignment assignment;
  check(recv(control, &assignment, sizeof assignment, 0) == sizeof assignment, "only weftd can start a worker");
  return assignment;
}

int receiveSocket(int control) {
  Envelope envelope;
  int socket = -1;
  if (TEMP_FAILURE_RETRY(recvmsg(control, &envelope.message, MSG_CMSG_CLOEXEC)) > 0)
    if (const cmsghdr *header = CMSG_FIRSTHDR(&envelope.message))
      std::memcpy(&socket, CMSG_DATA(header), sizeof socket);
  return socket;
}

} // namespace weftd
