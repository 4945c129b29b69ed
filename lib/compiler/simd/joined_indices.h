#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Addresses `a[i / n][i % n]` by `i` alone where the rows of `a` have `n` elements. Groups fill a tile with a halo in
/// this way, and their accesses are then consecutive.
void joinSplitIndices(llvm::Function &function);

} // namespace weftc
