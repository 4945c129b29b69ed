#pragma once

#include "compiler/compiler.h"

namespace llvm {
class LLVMContext;
}

namespace weftc {

/// Compiles one kernel of an executable for a CPU. Remarks for the kernel's author are appended to `log`.
weft::KernelCode generateForCpu(const weft::GenerateRequest &request, CodeFormat format, llvm::LLVMContext &context,
                                std::string &log);

} // namespace weftc
