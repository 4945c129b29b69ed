#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// In `for (i = id; i < n; i += size)`, addresses need only a scalar counter. The vectors of `i` may still be needed
/// after the loop. This computes them there, from their start and a scalar sum of steps, which frees their registers.
void rewriteExitValues(llvm::Function &function);

} // namespace weftc
