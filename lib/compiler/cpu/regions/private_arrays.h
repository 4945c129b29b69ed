#pragma once

#include "compiler/cpu/regions/scratch.h"

namespace weftc {

/// Moves the private variables that are still in memory into scratch memory. For work-items in lockstep, an array
/// whose address does not escape is interleaved as [element][work-item], so that one element of all lanes is one
/// vector. `builder` stands at the top of the function, after the values in `users`.
void placePrivateArrays(llvm::IRBuilderBase &builder, const ScratchUsers &users, ScratchLayout &layout);

} // namespace weftc
