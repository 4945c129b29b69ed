#pragma once

#include "compiler/compiler.h"

namespace llvm {
class LLVMContext;
}

namespace weftc {

/// Gives a compute shader, as vulkan_abi.h describes it.
weft::KernelCode generateForVulkan(const weft::GenerateRequest &request, CodeFormat format, llvm::LLVMContext &context);

} // namespace weftc
