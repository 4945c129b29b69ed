#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Spells out atomics, fences and barriers as SPIR-V's instructions, with their scopes and the memory that they order.
/// LLVM's back end would make plain accesses of atomic loads and stores, fences that order no memory, and barriers for
/// the whole device. All calls must be inlined, and constants folded.
void lowerSynchronizationToSpirv(llvm::Function &function);

} // namespace weftc
