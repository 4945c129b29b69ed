// Local memory as one dynamic array of shared memory. Until the code has been optimised, each part of it is a variable
// of its own, so that LLVM can tell them apart.
#pragma once

#include "binary/kernel_code.h"

#include <llvm/IR/IRBuilder.h>

namespace weftc {

/// The address of a `local` argument that is at `offset` in local memory.
llvm::Value *localArgument(llvm::IRBuilderBase &builder, llvm::Value *offset);

/// Before optimising: makes a variable for the work-group functions, and keeps LLVM from reshaping any.
void prepareSharedMemory(llvm::Function &entry, const weft::Specialization &specialization);

/// After optimising. Returns the bytes that come before local memory.
uint64_t placeSharedMemory(llvm::Function &entry);

} // namespace weftc
