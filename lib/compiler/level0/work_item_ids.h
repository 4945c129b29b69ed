#pragma once

#include <llvm/IR/IRBuilder.h>

namespace weftc {

/// A 64-bit member of the `abi::Level0Launch`, which is the last argument of the function that is being built.
llvm::Value *level0LaunchField(llvm::IRBuilderBase &builder, size_t offset, unsigned index = 0);

/// Lowers the work-item primitives that `writeSpirv` does not. With `isOneGrid`, the GPU's own ids are the right ones.
void lowerLevel0Ids(llvm::Function &entry, bool isOneGrid);

} // namespace weftc
