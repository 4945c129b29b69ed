#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Turns loads and stores of whole structures and arrays, which SPIR-V has, into those of their members. Whole ones
/// would run lane by lane.
void splitAggregateAccesses(llvm::Function &function);

/// Takes each member that is extracted from where it was inserted, through phis and selects too. After the function
/// above, that leaves the structures and arrays in registers dead.
void forwardAggregateMembers(llvm::Function &function);

} // namespace weftc
