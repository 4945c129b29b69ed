#pragma once

#include "compiler/compiler.h"

namespace llvm {
class LLVMContext;
}

namespace weftc {

/// Gives PTX, unless the format is IR. Without a kernel's name, it has all the program's kernels.
weft::KernelCode generateForCuda(const weft::GenerateRequest &request, CodeFormat format, llvm::LLVMContext &context);

} // namespace weftc
