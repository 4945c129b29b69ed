#pragma once

#include "devices/driver.h"

namespace weft::proxy {

/// Makes a device of another OpenCL driver one of Weft's. Throws if it cannot be used.
std::unique_ptr<driver::Device> createDevice(cl_device_id device);

} // namespace weft::proxy
