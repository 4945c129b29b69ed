#pragma once

#include <llvm/IR/IRBuilder.h>

namespace weftc {

/// Calls the overload of a math function whose arguments and result all have one floating-point type.
llvm::Value *callRealBuiltin(llvm::IRBuilder<> &builder, llvm::StringRef name, llvm::ArrayRef<llvm::Value *> arguments);

} // namespace weftc
