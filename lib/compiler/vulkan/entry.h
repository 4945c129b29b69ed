// The kernel as a function without parameters, which reads the launch block of vulkan_abi.h.
#pragma once

#include "binary/kernel_code.h"

#include <llvm/IR/IRBuilder.h>

namespace weftc {

/// Wraps the kernel, which has been inlined into, and replaces it. All that it asks about its launch is answered.
llvm::Function &createVulkanEntry(llvm::Function &kernel, const weft::Specialization &specialization,
                                  uint32_t subGroupSize, weft::KernelCode &code);

/// Loads a 64-bit member of the `abi::VulkanLaunch`.
llvm::Value *loadBlockField(llvm::IRBuilderBase &builder, llvm::Type *type, size_t offset);

/// Turns loads from the block into push constants, as far as there is room.
void pushLaunchWords(llvm::Function &entry, weft::Shader &shader);

/// The variable that `local` arguments are offsets from.
inline constexpr llvm::StringRef localOriginName = "weft$local";

} // namespace weftc
