#pragma once

namespace llvm {
class Function;
}

namespace weftc {

class Optimizer;

/// Runs LLVM's loop vectoriser on the code of one work-item, so that the lanes are the rounds of its inner loops.
/// Returns whether it vectorised any.
bool vectorizeInnerLoops(llvm::Function &function, Optimizer &optimizer);

} // namespace weftc
