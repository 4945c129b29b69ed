#pragma once

#include "binary/kernel_code.h"
#include "devices/capabilities.h"
#include "devices/vulkan/library.h"

namespace weft::vulkan {

/// A physical device, as Vulkan describes it before it is opened.
struct Adapter {
  /// Throws CL_DEVICE_NOT_FOUND, and names what the device lacks.
  Adapter(VkInstance instance, VkPhysicalDevice physical);

  driver::Capabilities capabilities() const;
  VulkanTarget target() const;
  const VkPhysicalDeviceLimits &limits() const { return properties.limits; }
  bool isSoftware() const { return properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU; }
  Extent maxGridSize() const;

  VkInstance instance;
  VkPhysicalDevice physical;
  VkPhysicalDeviceProperties properties{};
  VkPhysicalDeviceVulkan11Properties properties11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): Vulkan fills it in.
  VkPhysicalDeviceVulkan12Properties properties12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  // Those that the device has and Weft uses.
  VkPhysicalDeviceFeatures features{};
  VkPhysicalDeviceVulkan11Features features11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features features12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  uint32_t queueFamily = 0, timestampBits = 0;

private:
  void chooseFeatures();
  void limitLanguage(driver::Capabilities &has) const;
};

/// Those that have what Weft needs. A software device is among them only if there is no GPU. Throws if there is none.
std::vector<Adapter> findAdapters();

} // namespace weft::vulkan
