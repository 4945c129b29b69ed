#pragma once

#include "devices/driver.h"

namespace weft::proxy {

/// Adds the devices of the other installed OpenCL drivers. The log says why any is missing.
void discover(driver::Devices &found);

/// These take a platform from any ICD.
std::string nameOf(cl_platform_id platform);
bool isWeft(cl_platform_id platform);
std::vector<cl_device_id> devicesOf(cl_platform_id platform);

} // namespace weft::proxy
