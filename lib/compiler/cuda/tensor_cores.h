#pragma once

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace weftc {

/// Turns the `__weft_matrix_*` calls of the built-in matrix product into `wmma` instructions on 16 x 16 fragments.
/// Their names have the order of A and B in memory. lib/CL/core/built_in/product_tensor_cores.cl declares them.
/// The `__weft_matrix_warpgroup_*` calls of product_warpgroups.cl become `wgmma` instructions.
void lowerMatrixPrimitives(llvm::Function &entry);

/// Whether it has `wgmma` instructions, which need the architecture `sm_90a`.
bool usesWarpgroups(const llvm::Module &module);

} // namespace weftc
