#pragma once

#include <llvm/IR/IRBuilder.h>

namespace weftc {

bool isImage(const llvm::Type &opaque);
bool isSampler(const llvm::Type &opaque);

/// Whether `lowerOpaqueTypes` removes the calls to a function of this name.
bool convertsOpaqueValue(llvm::StringRef name);

/// The image, sampler or event that `lowerOpaqueTypes` will turn into the i64 `bits`, and the reverse.
llvm::Value *createOpaqueValue(llvm::IRBuilderBase &builder, llvm::Type *opaque, llvm::Value *bits);
llvm::Value *createOpaqueBits(llvm::IRBuilderBase &builder, llvm::Value *opaque);

/// Also writes a `tag` from the specialisation into the bits, where the built-ins will find it as a constant.
llvm::Value *createOpaqueArgument(llvm::IRBuilderBase &builder, llvm::Type *opaque, llvm::Value *bits, uint64_t tag);

/// Marks the built-ins' loads from the descriptions of images as invariant. It comes before `lowerOpaqueTypes`.
void markImageDescriptors(llvm::Function &function);

/// Turns images, samplers and events into 64-bit integers, which every later pass and target understands. All calls
/// that take them must have been inlined.
void lowerOpaqueTypes(llvm::Function &function);

} // namespace weftc
