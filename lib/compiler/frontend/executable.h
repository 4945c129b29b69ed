#pragma once

#include "binary/module.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Module.h>

namespace weftc {

/// Throws if one of the `needed` functions is recursive, or makes a call that cannot be inlined.
void checkCalls(llvm::Module &module, const llvm::SetVector<llvm::GlobalObject *> &needed);

/// Turns a whole program into an executable: checks that every kernel can be compiled later, and describes it.
weft::Module finishExecutable(llvm::Module &module);

} // namespace weftc
