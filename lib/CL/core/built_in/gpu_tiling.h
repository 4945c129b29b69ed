#pragma once

#include "CL/core/built_in/tiling.h"

namespace weft {

Tiling chooseGpuTiling(const ProductShape &shape, const driver::Capabilities &device);

} // namespace weft
