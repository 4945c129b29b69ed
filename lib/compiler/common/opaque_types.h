#pragma once

#include <llvm/IR/IRBuilder.h>

namespace weftc {

bool isSampler(const llvm::Type &opaque);

/// The image or sampler that `lowerOpaqueTypes` will turn into the i64 `bits`.
llvm::Value *createOpaqueValue(llvm::IRBuilderBase &builder, llvm::Type *opaque, llvm::Value *bits);

/// Turns images, samplers and events into 64-bit integers, which every later pass and target understands. All calls
/// that take them must have been inlined.
void lowerOpaqueTypes(llvm::Function &function);

} // namespace weftc
