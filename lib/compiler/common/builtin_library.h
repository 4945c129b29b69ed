#pragma once

#include <llvm/IR/Module.h>

namespace weftc {

/// Whether `name` is a built-in function: one that lib/kernel defines, or that the compiler lowers itself.
bool isBuiltin(llvm::StringRef name);

/// Defines the built-in functions that the module calls, down to the primitives of lib/kernel/primitives.h.
void linkBuiltins(llvm::Module &module);

} // namespace weftc
