// Inline assembly for NVIDIA's GPUs. The stored IR has each statement as a call to a function that is only declared, so
// that no pass meets a call without a callee.
#pragma once

#include <llvm/IR/Module.h>

namespace weftc {

bool standsForPtx(llvm::StringRef function);

void wrapInlinePtx(llvm::Module &module);
void unwrapInlinePtx(llvm::Function &function);

/// For the other targets, which may get the code in a program binary. Throws if the module has any.
void refuseInlinePtx(const llvm::Module &module);

} // namespace weftc
