// What the CPU driver and the offline compiler must agree on.
#pragma once

#include "binary/kernel_code.h"
#include "support/region.h"

#include <string_view>

namespace weft {

/// Sets what a launch's shape decides about its code. `local` is zeros if the groups are not all alike, and means
/// nothing to a kernel that cannot tell its groups.
void specializeForRange(Specialization &specialization, bool observesGroups, const Extent &global, const Extent &local,
                        uint32_t lanes, uint32_t threads);

} // namespace weft
