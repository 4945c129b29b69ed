#pragma once

#include "CL/core/work.h"

namespace weft {

/// Puts a command that has ended in the trace. `type` is zero for a copy that the runtime made for itself.
void traceCommand(const Device &device, cl_command_type type, const Work &work,
                  const driver::Completion &completion) noexcept;

} // namespace weft
