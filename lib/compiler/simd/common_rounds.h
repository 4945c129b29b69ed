// Loop versioning for loops such as `for (i = begin + id; i < end; i += size)`, which lanes leave in the last round
// only. A copy without masks runs while all lanes go on, and the loop itself runs what is left.
#pragma once

#include "compiler/simd/strides.h"

namespace weftc {

/// Whether the loop is of that kind, and short enough for masks to matter.
bool hasCommonRounds(const llvm::Loop &loop, const Divergence &divergence, const Strides &strides);

/// For the normalised code of a tile in which all lanes are work-items. Returns whether it changed anything.
bool separateCommonRounds(llvm::Function &tile, unsigned span);

} // namespace weftc
