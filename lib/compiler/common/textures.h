// Reads of images that a GPU's texture units can do, in place of lib/kernel/image.
#pragma once

#include "binary/kernel_code.h"

#include <llvm/IR/IRBuilder.h>

namespace weftc {

class Optimizer;

/// Takes out each `read_imagef` and `read_imageh` of an image among `facts.textures`, if its sampler is known and
/// `takes` accepts that. It comes before the built-ins are linked, and may inline the kernel's calls.
std::vector<weft::Texture> extractTextureReads(llvm::Function &kernel, const weft::Specialization &facts,
                                               Optimizer &optimizer,
                                               llvm::function_ref<bool(uint32_t sampler, bool isVolume)> takes);

/// Builds the read of a texture at a vector of floats. Its result is a `float4` of channels in the order of memory.
using TextureRead = llvm::function_ref<llvm::Value *(llvm::IRBuilder<> &, size_t texture, llvm::Value *coordinate)>;

/// Puts back what was taken out, once the kernel is inlined into `entry`.
void lowerTextureReads(llvm::Function &entry, size_t textures, TextureRead read);

/// The kernel's arguments that are images.
llvm::SmallVector<llvm::Argument *> imageArguments(llvm::Function &kernel);

} // namespace weftc
