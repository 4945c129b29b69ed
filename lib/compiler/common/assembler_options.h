// The options of cl_nv_compiler_options. The stored IR has them as attributes of the kernels that were built with them.
#pragma once

#include "binary/kernel_code.h"

#include <llvm/IR/Module.h>

namespace weftc {

void recordAssemblerOptions(llvm::Module &module, const weft::AssemblerOptions &options);
weft::AssemblerOptions assemblerOptionsOf(const llvm::Function &kernel);

} // namespace weftc
