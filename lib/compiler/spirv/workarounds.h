// Steers LLVM's SPIR-V back end around what it gets wrong.
#pragma once

#include <llvm/IR/Module.h>

namespace weftc {

class Optimizer;

/// Whether a declared built-in must come from lib/kernel, since the back end would leave it undefined or mistake it.
bool isMistranslated(const llvm::Function &builtin);

/// For a function in which all calls are inlined.
void adaptToBackEnd(llvm::Function &function, Optimizer &optimizer);

/// Throws for an address in an initial value that the back end would get wrong.
void checkInitializers(const llvm::Module &module);

} // namespace weftc
