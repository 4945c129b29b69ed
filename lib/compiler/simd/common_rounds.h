// Loop versioning for loops that lanes leave at different times. A copy without masks runs while all lanes go on, and
// the loop itself runs what is left. In `for (i = begin + id; i < end; i += size)` that is one round at most.
#pragma once

#include "compiler/simd/strides.h"

namespace weftc {

/// Whether the loop will be versioned, and its bounds make the copy run nearly all rounds.
bool hasMostlyCommonRounds(const llvm::Loop &loop, const Divergence &divergence, const Strides &strides);

/// For the normalised code of a tile in which all lanes are work-items. Returns whether it changed anything.
bool separateCommonRounds(llvm::Function &tile);

} // namespace weftc
