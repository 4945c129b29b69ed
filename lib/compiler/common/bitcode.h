#pragma once

#include <llvm/IR/Module.h>

namespace weftc {

std::string writeBitcode(const llvm::Module &module);

std::unique_ptr<llvm::Module> readBitcode(llvm::StringRef bitcode, llvm::LLVMContext &context);

/// Only the declarations, until more is asked for. `bitcode` must outlive the result.
std::unique_ptr<llvm::Module> readLazily(llvm::StringRef bitcode, llvm::LLVMContext &context);

/// Adds the definitions of `bitcode` that `module` declares, and what they need. The rest is never parsed.
void linkNeeded(llvm::Module &module, llvm::StringRef bitcode);

/// A new module with the kernel `name` and what it needs.
std::unique_ptr<llvm::Module> extractKernel(llvm::StringRef bitcode, llvm::StringRef name, llvm::LLVMContext &context);

} // namespace weftc
