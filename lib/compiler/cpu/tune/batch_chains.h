#pragma once

namespace llvm {
class Function;
}

namespace weftc {

class Cpu;

/// Widened code takes one step of each independent chain of arithmetic in turn. If the chains need far more registers
/// than there are, every step then loads and stores. This runs as many as fit from start to end, and then the next
/// ones.
void batchChains(llvm::Function &function, const Cpu &cpu);

} // namespace weftc
