// Khronos's SPIRV-LLVM-Translator. It is a shared library that is loaded on first use, and binds to weftc's own LLVM;
// see cmake/Translator.cmake.
#pragma once

#include <llvm/IR/Module.h>

namespace weftc {

/// Gives IR that calls the built-in functions of OpenCL C 2.0. `library` is the translator's path. The module must be
/// valid. If the translator still cannot handle it, that prints the reason and ends the process.
std::unique_ptr<llvm::Module> translateFromSpirv(llvm::ArrayRef<uint32_t> words, const std::string &library,
                                                 llvm::LLVMContext &context);

} // namespace weftc
