#include "binary/compiler_process.h"

#include "binary/channel.h"
#include "binary/compiler_limits.h"
#include "binary/compiler_supervisor.h"
#include "binary/serialization.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <system_error>

namespace weft {
namespace {

constexpr int serverSocket = 3;
constexpr size_t quotedOutputBytes = 8192;

/// Starts weftc with none of the application's state but its environment.
class Spawner {
public:
  Spawner() {
    posix_spawn_file_actions_init(&actions_);
    posix_spawnattr_init(&attributes_);
  }
  Spawner(const Spawner &) = delete;
  Spawner &operator=(const Spawner &) = delete;
  ~Spawner() {
    posix_spawnattr_destroy(&attributes_);
    posix_spawn_file_actions_destroy(&actions_);
  }

  /// Returns an error number, or zero.
  int spawn(pid_t &id, CompilerProgram &program, const Descriptor &socket, const Descriptor &output) {
    if (!arrangeFiles(socket, output)) return ENOMEM;
    arrangeSignals();
    std::string option = "--serve", number = std::to_string(serverSocket);
    std::array<char *, 4> arguments{program.path.data(), option.data(), number.data(), nullptr};
    std::vector<char *> environment(program.environment.size() + 1);
    std::ranges::transform(program.environment, environment.begin(), [](std::string &entry) { return entry.data(); });
    return posix_spawn(&id, arguments[0], &actions_, &attributes_, arguments.data(), environment.data());
  }

private:
  /// An inherited pipe or working directory would stay busy for as long as weftc lives.
  bool arrangeFiles(const Descriptor &socket, const Descriptor &output) {
    return posix_spawn_file_actions_addopen(&actions_, STDIN_FILENO, "/dev/null", O_RDONLY, 0) == 0 &&
           posix_spawn_file_actions_adddup2(&actions_, output.number(), STDOUT_FILENO) == 0 &&
           posix_spawn_file_actions_adddup2(&actions_, output.number(), STDERR_FILENO) == 0 &&
           posix_spawn_file_actions_adddup2(&actions_, socket.number(), serverSocket) == 0 &&
           posix_spawn_file_actions_addclosefrom_np(&actions_, serverSocket + 1) == 0 &&
           posix_spawn_file_actions_addchdir_np(&actions_, "/") == 0;
  }

  /// In a session of its own, weftc is spared a Ctrl-C that the application may well survive.
  void arrangeSignals() {
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_setsigmask(&attributes_, &none);
    posix_spawnattr_setsigdefault(&attributes_, &all);
    posix_spawnattr_setflags(&attributes_, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);
  }

  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
};

std::string describeEnd(std::optional<int> status) {
  if (!status) return "";
  if (WIFEXITED(*status)) return fmt::format(" (exit status {})", WEXITSTATUS(*status));
  const char *name = sigdescr_np(WTERMSIG(*status));
  return fmt::format(" (signal {}: {})", WTERMSIG(*status), name ? name : "unnamed");
}

} // namespace

CompilerProcess::CompilerProcess(CompilerProgram program) : program_(std::move(program)), owner_(getpid()) {
  auto check = [&](int error) {
    if (error) throw std::system_error(error, std::generic_category(), "cannot start weftc at " + program_.path);
  };
  auto own = [&](int number) {
    Descriptor descriptor(number);
    if (!descriptor.isOpen()) check(errno);
    return descriptor;
  };
  output_ = own(memfd_create("weftc output", MFD_CLOEXEC));
  fcntl(output_.number(), F_SETFL, O_APPEND); // Lets `ask` empty the file.

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) check(errno);
  socket_ = Descriptor(ends[0]);
  Descriptor farEnd = own(ends[1]);
  check(socket_.isOpen() ? Spawner().spawn(id_, program_, farEnd, output_) : EMFILE);
}

bool CompilerProcess::canServe(const CompilerProgram &program) {
  pollfd hangUp{.fd = socket_.number(), .events = POLLIN};
  return getpid() == owner_ && program == program_ && socket_.isOpen() && output_.isOpen() && poll(&hangUp, 1, 0) == 0;
}

Reply CompilerProcess::ask(const Request &request) {
  std::optional<Bytes> message;
  if (sendMessage(socket_.number(), pack(request)) && awaitReply()) message = receiveMessage(socket_.number());
  if (!message) stopAndThrow("crashed or hung up");
  auto reply = unpack<Reply>(*message);
  if (!reply) stopAndThrow("gave an unreadable answer, perhaps as part of another build of Weft, and was stopped");
  reap(false);
  if (output_.isOpen()) std::ignore = ftruncate(output_.number(), 0);
  return std::move(*reply);
}

bool CompilerProcess::reap(bool block) {
  if (id_ == 0) return true;
  int status = 0;
  pid_t result = TEMP_FAILURE_RETRY(waitpid(id_, &status, block ? 0 : WNOHANG));
  if (result == 0) return false;
  if (result == id_) status_ = status;
  id_ = 0;
  return true;
}

void CompilerProcess::stop() {
  if (getpid() != owner_) return;
  if (socket_.isOpen()) shutdown(socket_.number(), SHUT_RDWR);
  if (reap(false)) return;
  kill(id_, SIGKILL);
  reap(true);
}

/// The application may close the descriptor meanwhile, and give its number to another file.
bool CompilerProcess::awaitReply() {
  constexpr int intervalMilliseconds = 500;
  pollfd readable{.fd = socket_.number(), .events = POLLIN};
  while (socket_.isOpen())
    if (poll(&readable, 1, intervalMilliseconds) > 0) return socket_.isOpen();
  return false;
}

void CompilerProcess::stopAndThrow(std::string_view cause) {
  auto output = output_.isOpen() ? output_.readLast(quotedOutputBytes) : std::nullopt;
  stop();
  if (auto supervised = output ? takeWaitStatus(*output) : std::nullopt)
    status_ = supervised;
  else if (status_ == 0)
    status_.reset();
  std::string message = fmt::format("weftc at {} {}{}", program_.path, cause, describeEnd(status_));
  if (output && status_ == W_EXITCODE(limitExitStatus, 0)) throw std::runtime_error(*output);
  if (output && !output->empty()) message += ". It last printed:\n" + *output;
  throw std::runtime_error(message);
}

} // namespace weft
