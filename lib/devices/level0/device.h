#pragma once

#include "devices/driver.h"

namespace weft::level0 {

/// Adds a device for each GPU that Level Zero's loader finds. The log says why any is missing.
void discover(driver::Devices &found);

} // namespace weft::level0
