#pragma once

#include "devices/proxy/steps.h"

namespace weft::proxy {

std::unique_ptr<driver::GpuQueue> createQueue(const Vendor &vendor);

/// At most one side is on the host.
void enqueueCopy(const Vendor &vendor, Steps &steps, driver::Copy copy);

} // namespace weft::proxy
