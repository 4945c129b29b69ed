#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Leaves only integers of 1, 8, 16, 32 and 64 bits. LLVM makes others when it packs a structure, and the built-ins
/// multiply in 128. The function must have no intrinsics, switches or accesses.
void legalizeIntegerWidths(llvm::Function &entry);

} // namespace weftc
