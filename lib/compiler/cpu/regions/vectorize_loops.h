#pragma once

namespace llvm {
class Function;
}

namespace weftc {

class Optimizer;

/// Runs LLVM's loop vectoriser on the code of one work-item, so that the lanes are the rounds of its inner loops.
/// Returns whether it vectorised any.
bool vectorizeInnerLoops(llvm::Function &function, Optimizer &optimizer);

/// The same in widened code, for short loops that store and have stayed scalar, as when each work-item clears one
/// array.
void vectorizeUniformLoops(llvm::Function &tile, Optimizer &optimizer);

} // namespace weftc
