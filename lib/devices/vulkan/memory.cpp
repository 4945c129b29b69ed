#include "devices/vulkan/memory.h"

#include "binary/launch_abi.h"

#define VMA_IMPLEMENTATION
#define VMA_STATIC_VULKAN_FUNCTIONS 0
#define VMA_VULKAN_VERSION 1002000
#include <vk_mem_alloc.h>

namespace weft::vulkan {

Allocator::Allocator(const Adapter &adapter, VkDevice device) : device(device) {
  const VmaVulkanFunctions functions{.vkGetInstanceProcAddr = api().vkGetInstanceProcAddr,
                                     .vkGetDeviceProcAddr = api().vkGetDeviceProcAddr};
  const VmaAllocatorCreateInfo description{.flags = VMA_ALLOCATOR_CREATE_BUFFER_DEVICE_ADDRESS_BIT,
                                           .physicalDevice = adapter.physical,
                                           .device = device,
                                           .pVulkanFunctions = &functions,
                                           .instance = adapter.instance,
                                           .vulkanApiVersion = VK_API_VERSION_1_2};
  VmaAllocator made = nullptr;
  check(vmaCreateAllocator(&description, &made), "create an allocator");
  handle = {made, vmaDestroyAllocator};
}

Memory::Memory(const Allocator &allocator, Place place, size_t size) : allocator_(allocator) {
  constexpr VkMemoryPropertyFlags fastForHost =
      VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  // Vulkan does not promise how a buffer's address is aligned.
  const VkBufferCreateInfo buffer{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .size = size + abi::alignment,
                                  .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                           VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
                                           VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  VmaAllocationCreateInfo wish{.flags = VMA_ALLOCATION_CREATE_MAPPED_BIT, .usage = VMA_MEMORY_USAGE_AUTO};
  wish.flags |= place == Place::Upload ? VMA_ALLOCATION_CREATE_HOST_ACCESS_SEQUENTIAL_WRITE_BIT
                                       : VMA_ALLOCATION_CREATE_HOST_ACCESS_RANDOM_BIT;
  if (place == Place::Device) wish.flags |= VMA_ALLOCATION_CREATE_HOST_ACCESS_ALLOW_TRANSFER_INSTEAD_BIT;
  wish.requiredFlags = place == Place::Device
                           ? VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
                           : VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  VmaAllocationInfo given{};
  const VkResult result = vmaCreateBuffer(allocator.handle.get(), &buffer, &wish, &buffer_, &allocation_, &given);
  require(result != VK_ERROR_OUT_OF_DEVICE_MEMORY, CL_MEM_OBJECT_ALLOCATION_FAILURE, "the GPU has no room for {} bytes",
          size);
  check(result, "allocate memory");

  const VkBufferDeviceAddressInfo query{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = buffer_};
  const uint64_t start = api().vkGetBufferDeviceAddress(allocator.device, &query);
  address_ = roundUp(start, abi::alignment), offset_ = address_ - start;
  VkMemoryPropertyFlags flags = 0;
  vmaGetAllocationMemoryProperties(allocator.handle.get(), allocation_, &flags);
  if (given.pMappedData && (place != Place::Device || (flags & fastForHost) == fastForHost))
    host_ = static_cast<std::byte *>(given.pMappedData) + offset_;
}

Memory::~Memory() { vmaDestroyBuffer(allocator_.handle.get(), buffer_, allocation_); }

} // namespace weft::vulkan
