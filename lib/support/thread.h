#pragma once

#include <functional>

namespace weft {

/// Starts a thread that takes none of the application's signals. Nothing joins it, so what it uses must be its own or
/// never be destroyed. Throws CL_OUT_OF_RESOURCES.
void startThread(const char *name, std::function<void()> body);

/// Calls `work(0)` on this thread, and `work(1)` up to `work(count - 1)` on as many new ones as can be started. Returns
/// when all have ended, and throws what one of them threw.
void runOnThreads(const char *name, size_t count, const std::function<void(size_t)> &work);

} // namespace weft
