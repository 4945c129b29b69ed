#include "bench/remote/local_server.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>
#include <utility>

namespace weft::bench {

LocalServer::LocalServer(const std::filesystem::path &folder, const std::vector<std::string> &arguments,
                         const std::vector<std::string> &settings) {
  static int count = 0;
  log_ = folder / fmt::format("weftd-{}.log", ++count);
  std::vector<std::string> words{"env", "--unset=WEFT_REMOTE_KEY", "WEFT_DEVICES=cpu",
                                 "XDG_CONFIG_HOME=" + folder.string()};
  words.insert(words.end(), settings.begin(), settings.end());
  words.emplace_back(WEFTD);
  if (std::ranges::count(arguments, "-p") == 0) words.insert(words.end(), {"-p", "0"});
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char *> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string &word) { return word.data(); });

  std::array<int, 2> output{};
  id_ = pipe2(output.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (id_ < 0) throw std::runtime_error("cannot start weftd");
  if (id_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(output[1], STDOUT_FILENO);
    dup2(open(log_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600), STDERR_FILENO);
    execvp(pointers[0], pointers.data());
    _exit(EXIT_FAILURE);
  }
  close(output[1]);
  std::ifstream lines(fmt::format("/proc/self/fd/{}", output[0]));
  close(output[0]);
  for (std::string line; !port_ && std::getline(lines, line);)
    if (line.starts_with("Listening")) port_ = std::stoi(line.substr(line.rfind(':') + 1));
  if (port_) return;
  stop(SIGKILL);
  throw std::runtime_error(log());
}

LocalServer::~LocalServer() {
  if (id_) stop(SIGTERM);
}

std::vector<pid_t> LocalServer::workers() const {
  std::vector<pid_t> found;
  for (const auto &process : std::filesystem::directory_iterator("/proc")) {
    std::ifstream status(process.path() / "stat");
    pid_t id = 0, parent = 0;
    std::string name, state;
    if (status >> id >> name >> state >> parent && parent == id_) found.push_back(id);
  }
  return found;
}

std::string LocalServer::log() const { return (std::ostringstream() << std::ifstream(log_).rdbuf()).str(); }

int LocalServer::stop(int signal) {
  int status = 0;
  kill(id_, signal);
  waitpid(std::exchange(id_, 0), &status, 0);
  return status;
}

void LocalServer::killAll() {
  kill(id_, SIGSTOP);
  waitpid(id_, nullptr, WUNTRACED);
  for (pid_t worker : workers()) kill(worker, SIGKILL);
  stop(SIGKILL);
}

void useServers(const std::filesystem::path &folder, const std::string &entries, const char *drivers) {
  unsetenv("WEFT_REMOTE_KEY");
  setenv("XDG_CONFIG_HOME", folder.c_str(), 1);
  setenv("WEFT_REMOTE", entries.c_str(), 1);
  setenv("WEFT_DEVICES", drivers, 1);
}

std::string onLoopback(uint16_t port) { return fmt::format("127.0.0.1:{}", port); }

} // namespace weft::bench
