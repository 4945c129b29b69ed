#pragma once

#include <llvm/IR/IRBuilder.h>

namespace weftc {

/// Of a load, a store or an atomic update.
inline llvm::Use &pointerOf(llvm::Instruction &access) {
  return access.getOperandUse(llvm::isa<llvm::StoreInst>(access));
}

/// Turns atomic arithmetic on doubles into loops around ordinary arithmetic.
void expandDoubleUpdates(llvm::Function &entry);

/// Leaves only the atomics that Vulkan has: on integers, not in private memory, on whole words of local memory, and
/// no stronger than acquire and release. No pointer may be generic. Returns the bytes that a local word must have.
uint32_t simplifyAtomics(llvm::Function &entry);

} // namespace weftc
