#pragma once

#include <llvm/IR/IRBuilder.h>

namespace weftc {

/// `name` is mangled.
llvm::Value *callBuiltin(llvm::IRBuilder<> &builder, llvm::StringRef name, llvm::Type *result,
                         llvm::ArrayRef<llvm::Value *> arguments);

/// Calls the overload of a math function whose arguments and result all have one floating-point type.
llvm::Value *callRealBuiltin(llvm::IRBuilder<> &builder, llvm::StringRef name, llvm::ArrayRef<llvm::Value *> arguments);

} // namespace weftc
