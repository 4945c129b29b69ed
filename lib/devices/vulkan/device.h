#pragma once

#include "devices/driver.h"

namespace weft::vulkan {

void discover(driver::Devices &found);

/// Takes out each of this driver's devices that another driver shows too.
void dropDuplicates(driver::Devices &found);

} // namespace weft::vulkan
