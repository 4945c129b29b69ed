#pragma once

#include "devices/driver.h"

namespace weft::cpu {

enum class Buffers {
  Shared, ///< Kernels work on the host's copy.
  Copied, ///< The device has its own copy, as a discrete GPU has.
};

/// The host's processor, set up as the settings say now.
std::unique_ptr<driver::Device> createDevice(Buffers buffers);

} // namespace weft::cpu
