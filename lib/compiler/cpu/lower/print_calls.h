#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Turns each printf into a call of `abi::Launch::print`, with the arguments in a private array.
void lowerPrintCalls(llvm::Function &item);

} // namespace weftc
