#pragma once

#include "devices/vulkan/adapter.h"
#include "devices/vulkan/memory.h"

namespace weft::vulkan {

/// An opened device, with what all its kernels share.
struct Gpu {
  explicit Gpu(const Adapter &adapter);

  const Adapter &adapter;
  const Owned<VkDevice> device;
  const Allocator allocator;
  const Owned<VkPipelineLayout> layout;
  const Memory fenceWord; ///< See `abi::VulkanLaunch`.
};

} // namespace weft::vulkan
