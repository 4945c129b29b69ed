#pragma once

namespace llvm {
class BasicBlock;
class Function;
} // namespace llvm

namespace weftc {

class Optimizer;

/// Gives the function the form that the analyses here need: only `br` and `ret` end blocks, and every cycle is a loop
/// with a preheader, one latch, exit blocks of its own and phis there for the values that leave it.
void normalizeControlFlow(llvm::Function &function, Optimizer &optimizer);

/// Ends the block with a return of nothing, or of true from a function that reports whether it did its work.
void createPlainReturn(llvm::BasicBlock &block);

} // namespace weftc
