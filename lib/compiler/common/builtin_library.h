#pragma once

#include <llvm/IR/Module.h>

namespace weftc {

/// Whether `name` is a built-in function: one that lib/kernel defines, or that the compiler lowers itself.
bool isBuiltin(llvm::StringRef name);

/// Null unless lib/kernel defines the function.
llvm::FunctionType *builtinType(llvm::StringRef name, llvm::LLVMContext &context);

/// Defines the built-in functions that the module calls, down to the primitives of lib/kernel/primitives.h.
/// With `isWanted`, only those that it accepts, and what they call in their own files.
void linkBuiltins(llvm::Module &module, llvm::function_ref<bool(const llvm::Function &)> isWanted = nullptr);

} // namespace weftc
