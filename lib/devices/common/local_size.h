#pragma once

#include "support/region.h"

namespace weft::driver {

/// A local size of at most `items` that divides `global`, with a multiple of `lanes` in x if it can have one.
Extent uniformLocalSize(const Extent &global, uint64_t items, uint64_t lanes, uint64_t maxDepth = UINT64_MAX);

} // namespace weft::driver
