#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Reorders sums of integer vectors so that the term that is ready last is added last. In a hash function each step
/// waits for the one before, and LLVM's own order puts the constants at the end of that chain. No pass may follow.
void shortenSums(llvm::Function &function);

} // namespace weftc
