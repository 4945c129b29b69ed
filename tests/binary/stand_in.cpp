#include "stand_in.h"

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

} // namespace weft::test
