// A shader has no pointer arithmetic, so each pointer becomes a 64-bit integer. That of global or constant memory is
// its address on the device. Local and private memory are an array each: the low word is an offset in it, and the high
// word is a tag that no address has. So a generic pointer needs no conversion.
#pragma once

#include "binary/kernel_code.h"
#include "compiler/common/ir.h"

namespace weftc {

/// Gives each variable and each alloca its place, and puts the constant ones in `shader`. Returns the bytes of private
/// memory.
uint64_t placeObjects(llvm::Function &entry, weft::Shader &shader, uint64_t maxPrivateBytes);

/// Whether the generic pointer leads into local or private memory, as `space` says.
llvm::Value *pointsInto(llvm::IRBuilderBase &builder, llvm::Value *pointer, AddressSpace space);

/// Computes each pointer as an integer. Only conversions to and from those are left, which cancel.
void lowerPointerArithmetic(llvm::Function &entry);

} // namespace weftc
