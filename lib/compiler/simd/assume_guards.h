#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Specialises a tile for the case that all its work-items pass the bounds guards at the top of the kernel, so that the
/// code below them needs no mask. If one fails, the function returns false before it has had any effect, and the caller
/// runs the tile through code that makes no such assumption. The function is linearised afterwards.
///
/// Returns whether it found a guard.
bool assumeGuards(llvm::Function &function);

} // namespace weftc
