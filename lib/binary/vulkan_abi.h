// What the Vulkan driver and the shaders from weftc agree on. Like launch_abi.h, it may change between releases.
//
// A shader has no descriptors. All that it needs is in the *launch block*: a `VulkanLaunch`, and then the argument
// block. It gets the words of `Shader::pushedWords` as push constants, and reads any others from a copy in memory.
#pragma once

#include "binary/gpu_abi.h"

namespace weft::abi {

struct VulkanLaunch {
  GpuLaunch range;
  uint64_t self;      ///< The address of the block's copy, which is only needed if this is pushed.
  uint64_t constants; ///< Of `Shader::constants`.
  uint64_t fenceWord; ///< Of a word that all kernels update, to order their sequentially consistent atomics.
  /// The offset in local memory of the work-group functions' slots, which take `KernelCode::scratchPerItem` each.
  uint64_t exchange;
};

/// Every device has this many words of push constants.
inline constexpr uint32_t pushConstantWords = 32;

/// The ids of the specialisation constants. The local size has the first three.
inline constexpr uint32_t localWordsConstant = 3;

} // namespace weft::abi
