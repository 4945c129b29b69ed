#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Makes a test such as `id < 32` uniform, where the bound cannot fall inside a row of `span` lanes. The function has
/// the markers of its place in the tile.
void unifyBounds(llvm::Function &tile, unsigned span);

} // namespace weftc
