#include "binary/compiler_supervisor.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <system_error>
#include <thread>

namespace weft {
namespace {

constexpr std::string_view statusLabel = "\nwait status of weftc: ";

pid_t forkOrThrow() {
  pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot fork");
  return child;
}

/// The socket alone would not tell, since a fork of the application keeps it open.
void awaitEndOfApplication(int socket) {
  constexpr int intervalMilliseconds = 500;
  ucred application{};
  socklen_t size = sizeof application;
  getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &application, &size);
  pollfd hangUp{.fd = socket, .events = 0};
  while (poll(&hangUp, 1, intervalMilliseconds) <= 0 && (kill(application.pid, 0) == 0 || errno != ESRCH)) continue;
}

[[noreturn]] void supervise(pid_t compiler, int socket) {
  std::thread([=] {
    awaitEndOfApplication(socket);
    kill(compiler, SIGKILL);
  }).detach();
  siginfo_t end{};
  // The process keeps its number until the library can tell that it has ended.
  TEMP_FAILURE_RETRY(waitid(P_PID, compiler, &end, WEXITED | WNOWAIT));
  int status = end.si_code == CLD_EXITED ? W_EXITCODE(end.si_status, 0) : W_EXITCODE(0, end.si_status);
  std::string line = std::string(statusLabel) + std::to_string(status);
  std::ignore = write(STDERR_FILENO, line.data(), line.size());
  shutdown(socket, SHUT_RDWR);
  waitpid(compiler, nullptr, 0);
  std::_Exit(EXIT_SUCCESS);
}

} // namespace

void continueUnderSupervisor(int socket) {
  pid_t first = getpid();
  if (forkOrThrow()) std::_Exit(EXIT_SUCCESS);
  // So that the library can collect the first process as soon as it has a reply.
  while (getppid() == first) std::this_thread::yield();
  if (pid_t compiler = forkOrThrow()) supervise(compiler, socket);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
}

std::optional<int> takeWaitStatus(std::string &output) {
  size_t start = output.rfind(statusLabel);
  if (start == std::string::npos) return std::nullopt;
  auto status = static_cast<int>(std::strtol(&output[start + statusLabel.size()], nullptr, 10));
  output.resize(start);
  return status;
}

} // namespace weft
