#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Turns loads and stores of whole structures and arrays, which SPIR-V has, into those of their members. Whole ones
/// would run lane by lane.
void splitAggregateAccesses(llvm::Function &function);

} // namespace weftc
