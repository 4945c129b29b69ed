#pragma once

#include "binary/kernel_code.h"

#include <optional>

namespace weft {

/// The newest architecture that a GPU has and its driver knows, with the newest PTX that the driver reads. None if
/// either is too old. `capability` is as in sm_90, and `driverVersion` as cuDriverGetVersion gives it.
std::optional<CudaTarget> cudaTargetFor(uint32_t capability, uint32_t driverVersion);

/// For a name such as sm_90, with the oldest PTX that has it. Throws for a name that is not one of weftc's.
CudaTarget cudaTargetNamed(std::string_view architecture);

} // namespace weft
