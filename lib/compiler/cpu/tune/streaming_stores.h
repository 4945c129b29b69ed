#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// For a launch whose output cannot stay in the caches: whole vectors go straight to memory, which saves reading each
/// line before it is written. Only buffers that the finished entry function never reads are treated so.
void streamStores(llvm::Function &entry);

} // namespace weftc
