#pragma once

#include <functional>

namespace weft {

/// Starts a thread that lasts as long as the process and takes none of the application's signals. Nothing joins it,
/// so what it uses must never be destroyed. Throws CL_OUT_OF_RESOURCES.
void startThread(const char *name, std::function<void()> body);

} // namespace weft
