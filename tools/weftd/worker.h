#pragma once

namespace weftd {

/// Serves one session. The process ends with it, whatever the device is doing.
[[noreturn]] void runWorker(int control);

} // namespace weftd
