// 32-bit indices for addresses in small objects: they take half the registers, and one gather in place of two.
#pragma once

#include "compiler/simd/divergence.h"

#include <llvm/ADT/MapVector.h>

namespace weftc {

/// An address as `start + constant`, plus an index times a size for each term.
struct AddressSum {
  llvm::Value *start;
  int64_t constant = 0;
  llvm::SmallMapVector<llvm::Value *, int64_t, 4> terms;
};

/// Goes back through all the steps that the address of a load or store was derived in.
AddressSum sumOfIndices(const llvm::Instruction &access);

/// Takes the indices apart as far as they are linear modulo 2^32, and `isOpen`. All have at least 32 bits.
void expandIndices(AddressSum &sum, llvm::function_ref<bool(const llvm::Value *)> isOpen);

/// Makes the varying indices into small objects sign extensions of 32 bits, which `unwrappedIndex` recognises.
void narrowIndices(llvm::Function &function);

/// For an operand of `address`: the 32-bit value that it extends, if that cannot wrap between the lanes of a row
/// without leaving the object. Otherwise `operand` itself.
llvm::Value *unwrappedIndex(const llvm::GetElementPtrInst &address, llvm::Value *operand);

/// Rewrites the address of an access as a uniform start and one 32-bit index, if it is in a small object. If
/// all lanes move alike in the loop around it, the index is the sum of a loop invariant and a uniform drift.
void narrowGather(llvm::Instruction &access, const Divergence &divergence);

} // namespace weftc
