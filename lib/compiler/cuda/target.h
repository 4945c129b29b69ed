#pragma once

#include "binary/kernel_code.h"

#include <llvm/Target/TargetMachine.h>

namespace weftc {

std::unique_ptr<llvm::TargetMachine> createNvptxMachine(const weft::CudaTarget &target);

/// Gives a module with its built-ins linked the machine's layout, and answers the primitives that describe a target.
void adoptForNvptx(llvm::Module &module, const llvm::TargetMachine &machine);

} // namespace weftc
