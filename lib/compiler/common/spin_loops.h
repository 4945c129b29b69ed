#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Whether the kernel's call graph has any operation that could poll memory. Cheap, and needs no inlining.
bool mayPollMemory(llvm::Function &kernel);

/// Whether a work-item may wait in a loop for another to write memory, as for a spin lock. In lockstep the other would
/// never get to it. The function has been inlined into.
bool hasSpinLoop(llvm::Function &function);

/// Marks a kernel for which `hasSpinLoop` holds, in the stored IR.
inline constexpr const char *spinsAttribute = "weft.spins";

} // namespace weftc
