// The dot products of four bytes in a word, from cl_khr_integer_dot_product. The library's code takes each byte out of
// its word, where a CPU can multiply them in place.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace weftc {

/// The element-wise primitive. Its name goes on with a `u` or an `s` for the sign of each operand.
inline constexpr llvm::StringRef packedDotPrimitive = "__weft_packed_dot_";

/// Makes the built-ins that take packed words call the primitive.
void usePackedDotPrimitive(llvm::Module &module);

/// For a call of the primitive, widened or not. `vnniLanes` is the most lanes that the CPU's `vpdpbusd` has, or zero.
llvm::Value *lowerPackedDot(llvm::IRBuilder<> &builder, llvm::CallInst &call, unsigned vnniLanes);

} // namespace weftc
