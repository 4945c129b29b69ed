#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Turns the `__weft_matrix_*` calls of the built-in matrix product into `wmma` instructions on 16 x 16 fragments.
/// Their names have the order of A and B in memory. lib/CL/core/built_in/product_tensor_cores.cl declares them.
void lowerMatrixPrimitives(llvm::Function &entry);

} // namespace weftc
