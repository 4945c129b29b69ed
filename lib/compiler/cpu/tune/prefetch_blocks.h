#pragma once

#include "compiler/cpu/regions/barrier_regions.h"
#include "compiler/cpu/regions/vectorize_region.h"

namespace weftc {

/// A stride prefetcher in software, for loops such as
///
///     for (k = 0; k < n; k += 32) { copy a block to local memory; barrier; compute with it; barrier; }
///
/// The copy waits for memory and the computation needs none. So the copy notes the address of each cache line in a
/// table, and the computation prefetches `current + (current - previous)` for each.
/// Returns the bytes of that table, for `BlockTableSlot`, or zero if the kernel has no such loop.
unsigned prefetchNextBlocks(const Regions &regions, llvm::ArrayRef<RegionCode> code, const ItemSpace &space);

} // namespace weftc
