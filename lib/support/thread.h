#pragma once

#include <functional>

namespace weft {

/// Starts a thread that takes none of the application's signals. Nothing joins it, so what it uses must be its own or
/// never be destroyed. Throws CL_OUT_OF_RESOURCES.
void startThread(const char *name, std::function<void()> body);

} // namespace weft
