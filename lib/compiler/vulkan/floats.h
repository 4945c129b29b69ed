// Vulkan promises a correctly rounded sum and product, and little else. lib/kernel/math/emulated.cl has the rest.
#pragma once

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace weftc {

class Optimizer;

/// Tells LLVM that a comparison may take a denormal for zero, so that it does not exchange one for a test of bits.
void allowFlushing(llvm::Function &function);

/// Links the built-ins, with the GPU's own instructions for those whose accuracy Vulkan meets. None stays a call.
void linkVulkanBuiltins(llvm::Module &module);

/// Inlines the library's code for division, square roots, fused multiply-adds and conversions of `half`, where the
/// source needs more than Vulkan promises. The function must have no vectors.
void emulateFloatOperations(llvm::Function &entry, Optimizer &optimizer);

} // namespace weftc
