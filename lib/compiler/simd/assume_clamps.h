#pragma once

namespace llvm {
class Function;
class Value;
} // namespace llvm

namespace weftc {

/// Specialises a tile for the inside of an array, where an index such as `clamp(x + 1, 0, n - 1)` is just `x + 1`. One
/// test at the top replaces a test and a gather at each load. If it fails, the function returns false before it has had
/// any effect, as with assume_guards.h. Only indices that depend on `group` count, since others are clamped in each
/// group.
///
/// Returns whether it found such an index.
bool assumeClamps(llvm::Function &tile, unsigned span, const llvm::Value *group);

} // namespace weftc
