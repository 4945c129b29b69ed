// The built-in functions, with the GPU's own instructions wherever those meet the specification's accuracy.
#pragma once

#include "binary/kernel_code.h"

#include <llvm/IR/Module.h>

namespace weftc {

void linkCudaBuiltins(llvm::Module &module, const weft::CudaTarget &target);

} // namespace weftc
