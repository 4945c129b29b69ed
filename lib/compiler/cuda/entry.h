// The kernel with the parameters of cuda_abi.h.
#pragma once

#include "binary/cuda_abi.h"
#include "binary/kernel_code.h"

#include <llvm/IR/IRBuilder.h>

namespace weftc {

/// Wraps the kernel, which has been inlined into, and replaces it.
llvm::Function &createCudaEntry(llvm::Function &kernel, const weft::Specialization &specialization, size_t textures);

/// Loads a 64-bit member of the `abi::GpuLaunch`.
llvm::Value *loadCudaLaunchField(llvm::IRBuilderBase &builder, llvm::Type *type, size_t offset);

/// From the special registers and the launch. A sub-group is a warp.
void lowerThreadIds(llvm::Function &entry, const weft::Specialization &specialization);

/// For a launch whose buffers do not overlap: marks those that the optimiser may reorder accesses to.
void markDistinctBuffers(llvm::Function &entry);

} // namespace weftc
