#pragma once

#include "compiler/cpu/regions/barrier_regions.h"
#include "compiler/cpu/regions/vectorize_region.h"

namespace weftc {

/// Builds the kernel's `abi::Entry`: a loop over groups, and in it for each region the loops over tiles. They call the
/// functions in `code`, which has an element for each region.
llvm::Function &createEntry(llvm::Module &module, llvm::StringRef kernel, const ItemSpace &space,
                            const Regions &regions, llvm::ArrayRef<RegionCode> code);

} // namespace weftc
