#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Turns each printf into a call of `abi::Launch::print`, with the arguments in a private array.
void lowerPrintCalls(llvm::Function &item);

/// Calls `abi::Launch::serve` for each service. True if the kernel needs more of them than the clock.
bool lowerServiceCalls(llvm::Function &item);

} // namespace weftc
