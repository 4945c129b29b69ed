#pragma once

#include "compiler/simd/wide_values.h"

namespace weftc {

/// Widens an instruction that has no vector form, such as a call, into a loop over the active lanes. Atomic updates of
/// one address by the whole tile are combined into a single atomic operation instead.
void widenSerially(llvm::Instruction &instruction, WideValues &values);

/// The reduction that combines the operands of several updates, if their order does not matter.
std::optional<llvm::Intrinsic::ID> reductionFor(llvm::AtomicRMWInst::BinOp operation);

/// An atomic update of local memory becomes one plain instruction for each lane, which needs no loop if all are active.
bool isLocalUpdate(const llvm::Instruction &instruction);

} // namespace weftc
