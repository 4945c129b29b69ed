#pragma once

#include <llvm/IR/IRBuilder.h>

namespace weftc {

bool isSampler(const llvm::Type &opaque);

/// The image or sampler that `lowerOpaqueTypes` will turn into the i64 `bits`. A `tag` from the
/// specialisation is written into them, where the built-ins will find it as a constant.
llvm::Value *createOpaqueArgument(llvm::IRBuilderBase &builder, llvm::Type *opaque, llvm::Value *bits, uint64_t tag);

/// Turns images, samplers and events into 64-bit integers, which every later pass and target understands. All calls
/// that take them must have been inlined.
void lowerOpaqueTypes(llvm::Function &function);

} // namespace weftc
