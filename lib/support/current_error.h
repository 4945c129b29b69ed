#pragma once

#include "support/error.h"

namespace weft {

/// The exception that is being handled, as an OpenCL error. Call it only inside a catch block.
Error currentError() noexcept;

} // namespace weft
