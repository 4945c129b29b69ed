// The built-in functions, with the GPU's own instructions wherever those meet the specification's accuracy.
#pragma once

#include "binary/kernel_code.h"

#include <llvm/IR/Module.h>

namespace weftc {

/// Whether the kernel's build options let single precision flush denormals. It comes before the built-ins are linked.
bool mayFlushDenormals(const llvm::Module &module);

void linkCudaBuiltins(llvm::Module &module, const weft::CudaTarget &target);

} // namespace weftc
