#pragma once

#include "weftd/options.h"

namespace weftd {

/// Authenticates each connection and hands it to its session's worker, until SIGTERM or SIGINT. It loads no OpenCL
/// driver.
void runListener(const Options &options);

} // namespace weftd
