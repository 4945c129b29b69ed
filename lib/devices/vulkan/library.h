// Vulkan's loader, which is opened at run time.
#pragma once

#include "support/error.h"
#include "support/shared_library.h"

#include <vulkan/vulkan.h>

#include <memory>
#include <vector>

namespace weft::vulkan {

#define WEFT_VULKAN_FUNCTIONS(each)                                                                                    \
  each(vkAllocateCommandBuffers) each(vkBeginCommandBuffer) each(vkCmdBindPipeline) each(vkCmdCopyBuffer)              \
      each(vkCmdDispatch) each(vkCmdExecuteCommands) each(vkCmdFillBuffer) each(vkCmdPipelineBarrier)                  \
          each(vkCmdPushConstants) each(vkCmdResetQueryPool) each(vkCmdWriteTimestamp) each(vkCreateCommandPool)       \
              each(vkCreateComputePipelines) each(vkCreateDevice) each(vkCreateInstance) each(vkCreatePipelineLayout)  \
                  each(vkCreateQueryPool) each(vkCreateSemaphore) each(vkCreateShaderModule)                           \
                      each(vkDestroyCommandPool) each(vkDestroyDevice) each(vkDestroyPipeline)                         \
                          each(vkDestroyPipelineLayout) each(vkDestroyQueryPool) each(vkDestroySemaphore)              \
                              each(vkDestroyShaderModule) each(vkEndCommandBuffer)                                     \
                                  each(vkEnumerateDeviceExtensionProperties) each(vkEnumeratePhysicalDevices)          \
                                      each(vkGetBufferDeviceAddress) each(vkGetDeviceProcAddr) each(vkGetDeviceQueue)  \
                                          each(vkGetInstanceProcAddr) each(vkGetPhysicalDeviceFeatures2)               \
                                              each(vkGetPhysicalDeviceMemoryProperties)                                \
                                                  each(vkGetPhysicalDeviceProperties)                                  \
                                                      each(vkGetPhysicalDeviceProperties2)                             \
                                                          each(vkGetPhysicalDeviceQueueFamilyProperties)               \
                                                              each(vkGetQueryPoolResults) each(vkQueueSubmit)          \
                                                                  each(vkResetCommandPool) each(vkWaitSemaphores)

struct Api {
  WEFT_VULKAN_FUNCTIONS(WEFT_DECLARE_FUNCTION)
};

/// Throws CL_DEVICE_NOT_FOUND if there is no loader, or it is older than Vulkan 1.2.
const Api &api();

/// `action` completes "cannot ...".
void check(VkResult result, const char *action);

/// Owns an object of a device.
template <class Object> using Owned = std::shared_ptr<std::remove_pointer_t<Object>>;

template <class Object, class Description>
Owned<Object> create(const char *action, VkDevice device,
                     VkResult (*make)(VkDevice, const Description *, const VkAllocationCallbacks *, Object *),
                     void (*destroy)(VkDevice, Object, const VkAllocationCallbacks *), const Description &description) {
  Object object = nullptr;
  check(make(device, &description, nullptr, &object), action);
  return {object, [device, destroy](Object old) { destroy(device, old, nullptr); }};
}

/// The results of a function that is called once for their number and once for them.
template <class Element> std::vector<Element> listAll(auto function, auto... leading) {
  uint32_t count = 0;
  function(leading..., &count, nullptr);
  std::vector<Element> all(count);
  function(leading..., &count, all.data());
  all.resize(count);
  return all;
}

} // namespace weft::vulkan
