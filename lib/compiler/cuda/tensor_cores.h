#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Turns the `__weft_matrix_*` calls of the built-in matrix product into `wmma` instructions on 16 x 16 fragments. A is
/// column-major, and B and the sums are row-major. lib/CL/core/built_in/product_tensor_cores.cl declares them.
void lowerMatrixPrimitives(llvm::Function &entry);

} // namespace weftc
