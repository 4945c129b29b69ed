// How the CPU driver forms work-groups when the choice is its own.
#pragma once

#include "binary/kernel_code.h"
#include "devices/command.h"

namespace weft::cpu {

/// For a kernel that looks at its work-group: a local size that divides `global`, in whole vectors of `lanes` if it can
/// be.
Extent chooseLocalSize(const Extent &global, uint32_t lanes, uint32_t threads);

/// For a kernel that does not: whole tiles in long rows, and enough groups to keep the threads even. The groups at the
/// edges may be smaller.
Extent regroup(const driver::Range &range, const KernelCode &code, uint32_t threads);

} // namespace weft::cpu
