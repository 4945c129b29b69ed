#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Specialises a tile for the case that all its work-items pass the bounds guards at the top of the kernel, so that the
/// code below them needs no mask. If one fails, the function returns false before it has had any effect, and the caller
/// runs the tile through code that makes no such assumption. The function is linearised afterwards.
///
/// A tile in which all work-items fail a guard takes the other branch, also with no mask. With `hasShortRows`, a row of
/// the group is only a tile or two, so a bound on the local id is no guard: it would refuse most tiles.
///
/// Returns whether it found a guard.
bool assumeGuards(llvm::Function &function, bool hasShortRows);

} // namespace weftc
