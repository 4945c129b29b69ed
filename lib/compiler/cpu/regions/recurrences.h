#pragma once

#include "compiler/simd/divergence.h"

namespace weftc {

/// For `p += step` in a loop with a barrier, where all work-items take the same step: `p` becomes its first value plus
/// a uniform offset. Then only that offset has to be kept across the barrier, and the stride of `p` stays known.
void splitRecurrences(llvm::ArrayRef<llvm::BasicBlock *> resumptions, const Divergence &divergence);

} // namespace weftc
