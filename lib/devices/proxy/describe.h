#pragma once

#include "devices/capabilities.h"
#include "devices/proxy/vendor.h"

namespace weft::proxy {

/// What the device has, as far as programs can use it through Weft's front end and core. Throws for a device that Weft
/// cannot drive.
driver::Capabilities describe(const Vendor &vendor);

} // namespace weft::proxy
