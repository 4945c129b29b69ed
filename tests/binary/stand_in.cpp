#include "stand_in.h"

#include <sys/wait.h>
#include <unistd.h>

namespace weft::test {

WithStandIn::WithStandIn() {
  set("WEFT_COMPILER", STAND_IN_COMPILER);
  set("XDG_CACHE_HOME", folder.path());
  set("WEFT_CACHE_MB", "");
}

WithStandIn::~WithStandIn() {
  for (const auto &[variable, value] : original_)
    value ? setenv(variable.c_str(), value->c_str(), 1) : unsetenv(variable.c_str());
}

void WithStandIn::set(const std::string &variable, const std::string &value) {
  const char *old = getenv(variable.c_str());
  original_.try_emplace(variable, old ? std::optional<std::string>(old) : std::nullopt);
  setenv(variable.c_str(), value.c_str(), 1);
}

void WithStandIn::inChild(const std::function<void()> &body) {
  std::fflush(nullptr);
  pid_t child = fork();
  if (child == 0) {
    body();
    _exit(HasFailure());
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

} // namespace weft::test
