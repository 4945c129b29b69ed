#include "support/log.h"

#include "support/settings.h"

#include <cstdio>

namespace weft {

void log(std::string_view message) noexcept {
  if (isEnabled(Setting::Log)) announce(message);
}

void announce(std::string_view message) noexcept {
  std::fprintf(stderr, "weft: %.*s\n", static_cast<int>(message.size()), message.data());
}

} // namespace weft
