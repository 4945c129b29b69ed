#pragma once

#include "compiler/vulkan/accesses.h"
#include "compiler/vulkan/control_flow.h"

namespace weftc {

/// The function may have only scalars that SPIR-V has, and call only `ShaderOperation`s. Throws for anything else.
std::vector<uint32_t> writeShader(llvm::Function &entry, const Merges &merges, MemorySizes memory,
                                  const weft::VulkanTarget &target);

} // namespace weftc
