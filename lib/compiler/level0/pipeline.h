#pragma once

#include "compiler/compiler.h"

namespace llvm {
class LLVMContext;
}

namespace weftc {

/// One kernel as SPIR-V, as level0_abi.h says. The GPU's own compiler optimises it.
weft::KernelCode generateForLevel0(const weft::GenerateRequest &request, CodeFormat format, llvm::LLVMContext &context);

} // namespace weftc
