// Blocks, and the opaque types of pipes and device-side enqueue.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include <string_view>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace weftc {

/// Follows Clang's header. Clang crashes on that header's null values.
extern const std::string_view nullValuesText;

/// Of the functions that Clang calls for `enqueue_kernel`.
inline constexpr const char *enqueuePrefix = "__enqueue_kernel_";

/// Whether the function is the kernel of a block, which a call passes to a built-in function.
bool isBlockKernel(const llvm::Function &function);

/// For what Clang has just made. It compares and casts opaque values as if they were pointers, and it exports the
/// kernels of blocks, whose names need not be unique.
void repairBlocksAndHandles(llvm::Module &module);

/// Appends a kernel for each block that is enqueued or asked about, and passes its index in place of its address. The
/// kernel takes the block's captured variables by value, and then its `local` arguments.
void addBlockKernels(llvm::Module &module, llvm::SmallVectorImpl<llvm::Function *> &kernels);

} // namespace weftc
