#pragma once

#include "devices/driver.h"

namespace weft::vulkan {

/// Adds each GPU that has what Weft needs. A software device is added only if there is none.
void discover(driver::Devices &found);

/// Takes out each of this driver's devices that another driver shows too.
void dropDuplicates(driver::Devices &found);

} // namespace weft::vulkan
