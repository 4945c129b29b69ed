// The devices that weftd serves: those of each platform that the ICD loader finds. Weft's come from its own drivers,
// and the others through the proxy driver.
#pragma once

#include "weftd/options.h"

#include <functional>

namespace weftd {

struct Served {
  std::string platform;
  /// Only once. Throws if the device cannot be used.
  std::function<std::shared_ptr<driver::Device>()> open;
};

/// In the loader's order.
std::vector<Served> servedDevices();

} // namespace weftd
