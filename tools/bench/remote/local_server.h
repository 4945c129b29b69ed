#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

namespace weft::bench {

/// A weftd on loopback, on a free port unless `-p` names one, for as long as this object and the thread that made it
/// live.
class LocalServer {
public:
  /// `folder` gets its log, and is its XDG_CONFIG_HOME. `settings` are NAME=value.
  explicit LocalServer(const std::filesystem::path &folder, const std::vector<std::string> &arguments = {},
                       const std::vector<std::string> &settings = {});
  LocalServer(const LocalServer &) = delete;
  ~LocalServer();

  uint16_t port() const { return port_; }
  std::vector<pid_t> workers() const;
  std::string log() const;

  /// Returns the status that it ends with, as `waitpid` gives it.
  int stop(int signal);

  /// As when its machine kills all of it at once: the listener has no time to notice, and the workers none to speak.
  void killAll();

private:
  std::filesystem::path log_;
  pid_t id_ = 0;
  uint16_t port_ = 0;
};

/// Makes this process's Weft use these entries of WEFT_REMOTE, with the key of the servers in `folder`. Only before its
/// first OpenCL call.
void useServers(const std::filesystem::path &folder, const std::string &entries, const char *drivers = "remote");

std::string onLoopback(uint16_t port);

} // namespace weft::bench
