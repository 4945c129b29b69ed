#include "bench/child_process.h"

#include <fmt/core.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <sys/wait.h>
#include <unistd.h>

namespace weft::bench {
namespace {

namespace fs = std::filesystem;

struct TemporaryFolder {
  TemporaryFolder() {
    std::string name = fs::temp_directory_path() / "weft-bench-XXXXXX";
    if (!mkdtemp(name.data())) throw std::system_error(errno, std::generic_category(), "cannot make " + name);
    path = name;
  }
  TemporaryFolder(const TemporaryFolder &) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path;
};

[[noreturn]] void beChild(const std::function<std::string()> &work, const fs::path &answer, unsigned limitSeconds) {
  for (const char *variable : {"XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"})
    setenv(variable, answer.parent_path().c_str(), true);
  // What a driver prints must not end up in the table.
  dup2(STDERR_FILENO, STDOUT_FILENO);
  alarm(limitSeconds);
  try {
    std::string text = work();
    if (std::ofstream(answer) << text << std::flush) _exit(EXIT_SUCCESS);
  } catch (const std::exception &error) {
    std::fprintf(stderr, "weft-bench: %s\n", error.what());
  }
  _exit(EXIT_FAILURE);
}

} // namespace

std::string runInChild(const std::function<std::string()> &work, unsigned limitSeconds) {
  TemporaryFolder folder;
  fs::path answer = folder.path / "answer";
  std::fflush(nullptr);
  pid_t child = fork();
  if (child == 0) beChild(work, answer, limitSeconds);
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0)
    throw std::system_error(errno, std::generic_category(), "cannot run a child process");

  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
    throw ChildFailure(fmt::format("no answer in {} s", limitSeconds), true);
  if (WIFSIGNALED(status)) throw ChildFailure(strsignal(WTERMSIG(status)), false);
  std::ifstream file(answer);
  if (!file || WEXITSTATUS(status) != EXIT_SUCCESS)
    throw ChildFailure(fmt::format("the process ended early, with status {}", WEXITSTATUS(status)), false);
  return (std::ostringstream() << file.rdbuf()).str();
}

} // namespace weft::bench
