// The dot products of four bytes in a word, from cl_khr_integer_dot_product, and of two bfloat16 values. The library's
// code takes each element out of its word, where a CPU can multiply them in place.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace weftc {

/// The element-wise primitive. Its name goes on with a `u` or an `s` for the sign of each operand.
inline constexpr llvm::StringRef packedDotPrimitive = "__weft_packed_dot_";

/// `weft_dot_bfloat16`. Its name goes on with the length of the operands, and it is element-wise if that is 1.
inline constexpr llvm::StringRef bfloatDotPrimitive = "__weft_bfloat_dot_";

/// For the built-in matrix product: (sum, a, b), each a vector of four words that holds a matrix of two rows, gives
/// sum + a b^T. Its name goes on with `ss` or `uu` for bytes, or `bf` for bfloat16.
inline constexpr llvm::StringRef matrixPrimitive = "__weft_matrix_pairs_";

/// Makes the built-ins that take packed words call the primitive. The built-in matrix product calls it on whole
/// vectors, as `__weft_matrix_dot_` and the signs.
void usePackedDotPrimitive(llvm::Module &module);

/// Makes `weft_dot_bfloat16` call its primitive.
void useBfloatDotPrimitive(llvm::Module &module);

/// Replaces each call of that on vectors by a call for each element, which the vectoriser can widen.
void splitBfloatDots(llvm::Function &function);

/// Where each element of a vector comes from the primitive for bytes, calls it once on vectors.
void joinPackedDots(llvm::Function &function);

} // namespace weftc
