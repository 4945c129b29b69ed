#pragma once

#include "devices/driver.h"

namespace weft::cuda {

/// Adds a device for each NVIDIA GPU that can be used. The log says why any other cannot.
void discover(driver::Devices &found);

} // namespace weft::cuda
