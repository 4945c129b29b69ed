#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Lowers barriers, and makes each atomic operation a relaxed one between fences. Their scope is the block for local
/// memory and otherwise the GPU, which serves for all devices too, since none shares fine-grained memory with it.
void lowerSynchronization(llvm::Function &entry);

} // namespace weftc
