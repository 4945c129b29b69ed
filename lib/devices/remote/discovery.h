#pragma once

#include "devices/driver.h"

namespace weft::remote {

/// Adds the devices that WEFT_REMOTE names. The log says why any is missing.
void discover(driver::Devices &found);

} // namespace weft::remote
