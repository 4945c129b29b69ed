// The dot products of four bytes in a word, from cl_khr_integer_dot_product. The library's code takes each byte out of
// its word, where a CPU can multiply them in place.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace weftc {

/// The element-wise primitive. Its name goes on with a `u` or an `s` for the sign of each operand.
inline constexpr llvm::StringRef packedDotPrimitive = "__weft_packed_dot_";

/// For the built-in matrix product: (sum, a, b), each a vector of four words that holds a matrix of two rows, gives
/// sum + a b^T. Its name goes on with `ss` or `uu` for bytes, or `bf` for bfloat16.
inline constexpr llvm::StringRef matrixPrimitive = "__weft_matrix_pairs_";

/// Makes the built-ins that take packed words call the primitive. The built-in matrix product calls it on whole
/// vectors, as `__weft_matrix_dot_` and the signs.
void usePackedDotPrimitive(llvm::Module &module);

/// Where each element of a vector comes from the primitive, calls it once on vectors.
void joinPackedDots(llvm::Function &function);

} // namespace weftc
