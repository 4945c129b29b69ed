// CPUs have no vector integer division. A floating-point quotient has enough bits for its whole part to be exact.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace weftc {

/// For vectors of up to 32-bit elements. `opcode` is that of a division or a remainder.
llvm::Value *divideAsFloats(llvm::IRBuilderBase &builder, unsigned opcode, llvm::Value *dividend, llvm::Value *divisor);

/// For a dividend of up to 32 significant bits and a scalar divisor, whose reciprocal is computed once.
llvm::Value *divideByReciprocal(llvm::IRBuilderBase &builder, unsigned opcode, llvm::Value *dividend,
                                llvm::Value *divisor);

/// For a dividend of `bits` significant bits, at most 15, in elements of 32. One short multiplication does it.
llvm::Value *divideSmallNumber(llvm::IRBuilderBase &builder, unsigned opcode, llvm::Value *dividend, unsigned bits,
                               uint32_t divisor);

} // namespace weftc
