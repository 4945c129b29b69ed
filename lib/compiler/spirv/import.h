#pragma once

#include "binary/compiler_protocol.h"

#include <llvm/IR/Module.h>

namespace weftc {

/// Checks the module, has Khronos's translator turn it into IR, and brings that to the form that Clang gives.
std::unique_ptr<llvm::Module> importSpirv(const weft::ImportRequest &request, llvm::LLVMContext &context);

} // namespace weftc
