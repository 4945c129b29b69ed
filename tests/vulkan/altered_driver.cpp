// A Vulkan driver that passes all calls on to the one in REAL_DRIVER. The words in ALTERED say what it changes, and
// are read at each call.
#include <dlfcn.h>
#include <vulkan/vulkan.h>

#include <cstdlib>
#include <cstring>
#include <span>
#include <string_view>

namespace {

bool isAltered(std::string_view word) {
  const char *words = std::getenv("ALTERED");
  return words && std::string_view(words).find(word) != std::string_view::npos;
}

template <class Function> Function realExport(const char *name) {
  static void *const library = dlopen(REAL_DRIVER, RTLD_NOW);
  return reinterpret_cast<Function>(dlsym(library, name));
}

template <class Structure> Structure *findIn(void *chain, VkStructureType type) {
  auto *next = static_cast<VkBaseOutStructure *>(chain);
  while (next && next->sType != type) next = next->pNext;
  return reinterpret_cast<Structure *>(next);
}

/// The real function, for each altered one.
template <auto Altered> decltype(Altered) real;

void getFeatures(VkPhysicalDevice device, VkPhysicalDeviceFeatures2 *has) {
  real<getFeatures>(device, has);
  if (isAltered("no-int16")) has->features.shaderInt16 = VK_FALSE;
  if (!isAltered("floats-only")) return;
  has->features.shaderFloat64 = VK_FALSE;
  if (auto *newer =
          findIn<VkPhysicalDeviceVulkan12Features>(has, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES))
    newer->shaderFloat16 = newer->shaderBufferInt64Atomics = VK_FALSE;
}

void getProperties(VkPhysicalDevice device, VkPhysicalDeviceProperties2 *has) {
  real<getProperties>(device, has);
  auto *driver =
      findIn<VkPhysicalDeviceVulkan12Properties>(has, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES);
  if (driver && isAltered("nvidia")) driver->driverID = VK_DRIVER_ID_NVIDIA_PROPRIETARY;
  auto *newer =
      findIn<VkPhysicalDeviceVulkan11Properties>(has, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES);
  const char *uuid = std::getenv("ALTERED_UUID");
  for (size_t index = 0; newer && uuid && index < VK_UUID_SIZE; ++index)
    newer->deviceUUID[index] = std::strtoul(uuid, const_cast<char **>(&uuid), 10);
}

void getMemory(VkPhysicalDevice device, VkPhysicalDeviceMemoryProperties *has) {
  real<getMemory>(device, has);
  for (VkMemoryType &type : std::span(has->memoryTypes, isAltered("uncached") ? has->memoryTypeCount : 0))
    type.propertyFlags &= ~VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
}

VkResult allocate(VkDevice device, const VkMemoryAllocateInfo *wish, const VkAllocationCallbacks *calls,
                  VkDeviceMemory *memory) {
  return isAltered("full") ? VK_ERROR_OUT_OF_DEVICE_MEMORY : real<allocate>(device, wish, calls, memory);
}

VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches, VkFence fence) {
  return isAltered("lost-at-submit") ? VK_ERROR_DEVICE_LOST : real<submit>(queue, count, batches, fence);
}

VkResult await(VkDevice device, const VkSemaphoreWaitInfo *wait, uint64_t limit) {
  const VkResult result = real<await>(device, wait, limit);
  return isAltered("lost-at-wait") ? VK_ERROR_DEVICE_LOST : result;
}

PFN_vkVoidFunction intercept(std::string_view name, PFN_vkVoidFunction function);

PFN_vkVoidFunction findForDevice(VkDevice device, const char *name) {
  return intercept(name, real<findForDevice>(device, name));
}

template <auto Altered> PFN_vkVoidFunction replace(PFN_vkVoidFunction function) {
  real<Altered> = reinterpret_cast<decltype(Altered)>(function);
  return reinterpret_cast<PFN_vkVoidFunction>(Altered);
}

PFN_vkVoidFunction intercept(std::string_view name, PFN_vkVoidFunction function) {
  if (!function) return nullptr;
  if (name == "vkGetPhysicalDeviceFeatures2") return replace<getFeatures>(function);
  if (name == "vkGetPhysicalDeviceProperties2") return replace<getProperties>(function);
  if (name == "vkGetPhysicalDeviceMemoryProperties") return replace<getMemory>(function);
  if (name == "vkGetDeviceProcAddr") return replace<findForDevice>(function);
  if (name == "vkAllocateMemory") return replace<allocate>(function);
  if (name == "vkQueueSubmit") return replace<submit>(function);
  return name == "vkWaitSemaphores" ? replace<await>(function) : function;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): these are the loader's names.
extern "C" [[gnu::visibility("default")]] VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
  *version = 5;
  return realExport<decltype(&vk_icdNegotiateLoaderICDInterfaceVersion)>(__func__)(version);
}

extern "C" [[gnu::visibility("default")]] PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance,
                                                                                       const char *name) {
  return intercept(name, realExport<PFN_vkGetInstanceProcAddr>(__func__)(instance, name));
}

extern "C" [[gnu::visibility("default")]] PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance instance,
                                                                                             const char *name) {
  return realExport<PFN_vkGetInstanceProcAddr>(__func__)(instance, name);
}
// NOLINTEND(readability-identifier-naming)
