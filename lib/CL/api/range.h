#pragma once

#include "binary/module.h"
#include "devices/capabilities.h"
#include "devices/command.h"

namespace weft {

/// The range as the application gives it. Each array may be null.
struct GivenRange {
  cl_uint dimensions;
  const size_t *offset;
  const size_t *global;
  const size_t *local;
};

driver::Range checkedRange(const GivenRange &given, const KernelInfo &kernel, const driver::Capabilities &device);

} // namespace weft
