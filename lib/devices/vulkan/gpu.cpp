#include "devices/vulkan/gpu.h"

#include "binary/vulkan_abi.h"

namespace weft::vulkan {
namespace {

Owned<VkDevice> openDevice(const Adapter &adapter) {
  constexpr float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = adapter.queueFamily,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  auto features11 = adapter.features11;
  auto features12 = adapter.features12;
  features11.pNext = &features12;
  const VkDeviceCreateInfo description{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                       .pNext = &features11,
                                       .queueCreateInfoCount = 1,
                                       .pQueueCreateInfos = &queue,
                                       .pEnabledFeatures = &adapter.features};
  VkDevice device = nullptr;
  check(api().vkCreateDevice(adapter.physical, &description, nullptr, &device), "open the GPU");
  return {device, [](VkDevice old) { api().vkDestroyDevice(old, nullptr); }};
}

constexpr VkPushConstantRange allPushConstants{VK_SHADER_STAGE_COMPUTE_BIT, 0, abi::pushConstantWords * 4};

} // namespace

Gpu::Gpu(const Adapter &adapter)
    : adapter(adapter), device(openDevice(adapter)), allocator(adapter, device.get()),
      layout(create("create a pipeline layout", device.get(), api().vkCreatePipelineLayout,
                    api().vkDestroyPipelineLayout,
                    VkPipelineLayoutCreateInfo{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                               .pushConstantRangeCount = 1,
                                               .pPushConstantRanges = &allPushConstants})),
      fenceWord(allocator, Memory::Place::Device, sizeof(uint32_t)) {}

} // namespace weft::vulkan
