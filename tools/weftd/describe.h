#pragma once

#include "weftd/opencl.h"

namespace weftd {

weft::driver::Capabilities describe(const cl::Device &device, const cl::Context &context);

} // namespace weftd
