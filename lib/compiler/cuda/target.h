#pragma once

#include "binary/kernel_code.h"

#include <llvm/Target/TargetMachine.h>

namespace weftc {

/// A specific architecture, such as `sm_90a`, has further instructions. Its code runs on no later GPU.
std::unique_ptr<llvm::TargetMachine> createNvptxMachine(const weft::CudaTarget &target, bool isSpecific = false);

/// Gives a module with its built-ins linked the machine's layout, and answers the primitives that describe a target.
void adoptForNvptx(llvm::Module &module, const llvm::TargetMachine &machine);

} // namespace weftc
