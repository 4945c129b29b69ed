#include "CL/core/context.h"

#include "support/log.h"

namespace weft {

void report(const Context *context, const char *action, const Error &error) noexcept {
  auto tell = [&](const char *message) {
    log(message);
    if (context) context->notify(message);
  };
  try {
    tell(fmt::format("{}: {} (error {})", action, error.what(), error.code()).c_str());
  } catch (const std::exception &) {
    tell(error.what());
  }
}

} // namespace weft
