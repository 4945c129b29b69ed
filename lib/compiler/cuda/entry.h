// The kernel with the parameters of cuda_abi.h.
#pragma once

#include "binary/cuda_abi.h"
#include "binary/kernel_code.h"

#include <llvm/IR/IRBuilder.h>

namespace weftc {

/// Wraps the kernel, which has been inlined into, and replaces it.
llvm::Function &createCudaEntry(llvm::Function &kernel, const weft::Specialization &specialization, size_t textures);

/// Loads a 64-bit member of the `abi::CudaLaunch`.
llvm::Value *loadCudaLaunchField(llvm::IRBuilderBase &builder, llvm::Type *type, size_t offset, unsigned index = 0);

/// For a launch whose buffers do not overlap: marks those that the optimiser may reorder accesses to.
void markDistinctBuffers(llvm::Function &entry);

} // namespace weftc
