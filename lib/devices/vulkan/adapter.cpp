#include "devices/vulkan/adapter.h"

#include "binary/gpu_abi.h"
#include "devices/common/kernel_library.h"
#include "support/log.h"

namespace weft::vulkan {
namespace {

/// Vulkan does not tell. The number only decides how finely the built-in kernels divide their work.
constexpr cl_uint assumedComputeUnits = 16;

/// The sum of the widths of floats that have a mode. If the modes are not independent, all must have it.
uint32_t widthsWith(VkBool32 half, VkBool32 single, VkBool32 wide,
                    VkShaderFloatControlsIndependence independence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL) {
  if (independence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL && !(half && wide)) half = wide = VK_FALSE;
  if (independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE && !(half && single)) return 0;
  return half * 16 + single * 32 + wide * 64;
}

void describePciAddress(VkPhysicalDevice physical, driver::Capabilities &has) {
  if (std::ranges::none_of(
          listAll<VkExtensionProperties>(api().vkEnumerateDeviceExtensionProperties, physical, nullptr),
          [](const auto &one) { return one.extensionName == std::string_view(VK_EXT_PCI_BUS_INFO_EXTENSION_NAME); }))
    return;
  VkPhysicalDevicePCIBusInfoPropertiesEXT pci{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT};
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &pci};
  api().vkGetPhysicalDeviceProperties2(physical, &all);
  has.setPciAddress({pci.pciDomain, pci.pciBus, pci.pciDevice, pci.pciFunction});
}

} // namespace

Adapter::Adapter(VkInstance instance, VkPhysicalDevice physical) : instance(instance), physical(physical) {
  api().vkGetPhysicalDeviceProperties(physical, &properties);
  require(properties.apiVersion >= VK_API_VERSION_1_2, CL_DEVICE_NOT_FOUND, "{} lacks Vulkan 1.2",
          properties.deviceName);
  properties11.pNext = &properties12;
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &properties11};
  api().vkGetPhysicalDeviceProperties2(physical, &all);
  properties11.pNext = nullptr;
  chooseFeatures();

  const auto families = listAll<VkQueueFamilyProperties>(api().vkGetPhysicalDeviceQueueFamilyProperties, physical);
  const auto family = std::ranges::find_if(
      families, [](const auto &one) { return one.queueFlags & VK_QUEUE_COMPUTE_BIT && one.timestampValidBits; });
  require(family != families.end(), CL_DEVICE_NOT_FOUND, "{} lacks a compute queue with timestamps",
          properties.deviceName);
  queueFamily = family - families.begin(), timestampBits = family->timestampValidBits;
}

void Adapter::chooseFeatures() {
  VkPhysicalDeviceVulkan12Features has12{features12.sType};
  VkPhysicalDeviceVulkan11Features has11{features11.sType, &has12};
  VkPhysicalDeviceFeatures2 has{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &has11};
  api().vkGetPhysicalDeviceFeatures2(physical, &has);
  auto need = [&](VkBool32 isThere, const char *name) {
    require(isThere, CL_DEVICE_NOT_FOUND, "{} lacks {}", properties.deviceName, name);
    return isThere;
  };
#define NEED(from, feature) need((from).feature, #feature)
  features12.bufferDeviceAddress = NEED(has12, bufferDeviceAddress);
  features12.shaderInt8 = NEED(has12, shaderInt8);
  features.shaderInt16 = NEED(has.features, shaderInt16);
  features.shaderInt64 = NEED(has.features, shaderInt64);
  features12.storageBuffer8BitAccess = NEED(has12, storageBuffer8BitAccess);
  features11.storageBuffer16BitAccess = NEED(has11, storageBuffer16BitAccess);
  features12.timelineSemaphore = NEED(has12, timelineSemaphore);
  features12.vulkanMemoryModel = NEED(has12, vulkanMemoryModel);
  NEED(properties12, shaderSignedZeroInfNanPreserveFloat32);
#undef NEED
  features12.shaderFloat16 = has12.shaderFloat16 && properties12.shaderSignedZeroInfNanPreserveFloat16;
  features.shaderFloat64 = has.features.shaderFloat64 && properties12.shaderSignedZeroInfNanPreserveFloat64;
  features12.shaderBufferInt64Atomics = has12.shaderBufferInt64Atomics;
  features12.shaderSharedInt64Atomics = has12.shaderSharedInt64Atomics;
}

VulkanTarget Adapter::target() const {
  const auto &has = properties12;
  VulkanTarget target{.subgroupSize = properties11.subgroupSize,
                      .keepsSpecialValues = widthsWith(features12.shaderFloat16, VK_TRUE, features.shaderFloat64),
                      .keepsDenormals = widthsWith(has.shaderDenormPreserveFloat16, has.shaderDenormPreserveFloat32,
                                                   has.shaderDenormPreserveFloat64, has.denormBehaviorIndependence),
                      .roundsToEven = widthsWith(has.shaderRoundingModeRTEFloat16, has.shaderRoundingModeRTEFloat32,
                                                 has.shaderRoundingModeRTEFloat64, has.roundingModeIndependence)};
  // NVIDIA's compiler (580) takes this much, and fails with no explanation at 16 KB. Vulkan has no query for it.
  if (has.driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY) target.maxPrivateBytes = 8 << 10;
  return target;
}

Extent Adapter::maxGridSize() const {
  const auto &[x, y, z] = limits().maxComputeWorkGroupCount;
  return {x, y, z};
}

void Adapter::limitLanguage(driver::Capabilities &has) const {
  // Vulkan promises sub-groups no independent progress.
  std::vector<std::string_view> lacking{"cl_khr_subgroups", "__opencl_c_atomic_scope_all_devices"};
  if (has.subGroupSizes.empty()) lacking.emplace_back("subgroup");
  if (!features12.shaderBufferInt64Atomics || !features12.shaderSharedInt64Atomics)
    lacking.insert(lacking.end(), {"cl_khr_int64_", "__opencl_c_ext_fp64"});
  if (!features12.shaderFloat16) lacking.emplace_back("_fp16");
  if (!features.shaderFloat64) lacking.emplace_back("_fp64");
  driver::dropFeatures(has, lacking);
  if (!(target().keepsDenormals & 16)) has.halfPrecision &= ~CL_FP_DENORM;
  if (!(target().keepsDenormals & 32)) has.singlePrecision &= ~CL_FP_DENORM;
}

driver::Capabilities Adapter::capabilities() const {
  VkPhysicalDeviceMemoryProperties memory{};
  api().vkGetPhysicalDeviceMemoryProperties(physical, &memory);
  uint64_t memoryBytes = 0;
  for (const VkMemoryHeap &heap : std::span(memory.memoryHeaps, memory.memoryHeapCount))
    if (heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) memoryBytes = std::max(memoryBytes, heap.size);
  // Each buffer has some room for its alignment.
  const uint64_t largest = std::min(memoryBytes / 2, properties11.maxMemoryAllocationSize - (1 << 16));

  constexpr VkSubgroupFeatureFlags needed = VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
  std::vector<size_t> sizes;
  for (uint32_t size : subGroupSizes)
    if (size <= properties11.subgroupSize && (properties11.subgroupSupportedOperations & needed) == needed)
      sizes.push_back(size);
  const auto &[x, y, z] = limits().maxComputeWorkGroupSize;
  driver::Capabilities has{.type = CL_DEVICE_TYPE_GPU,
                           .name = properties.deviceName,
                           .vendor = properties12.driverName,
                           .vendorId = properties.vendorID,
                           .uuid = std::to_array(properties11.deviceUUID),
                           .computeUnits = assumedComputeUnits,
                           .vectors = {8},
                           .globalBytes = memoryBytes,
                           .maxAllocationBytes = largest,
                           .cacheLineBytes = 64,
                           .localBytes = limits().maxComputeSharedMemorySize,
                           .localMemoryType = CL_LOCAL,
                           .maxConstantBytes = 4 << 20,
                           .maxConstantArguments = 64,
                           .maxArgumentBytes = 4096,
                           .printBytes = abi::printRecordBytes,
                           .maxVariableBytes = 64 << 20,
                           .maxGroupSize = limits().maxComputeWorkGroupInvocations,
                           .maxGroupExtent = {x, y, z},
                           .preferredGroupMultiple = properties11.subgroupSize,
                           .nonUniformGroups = true,
                           .nativeKernels = true,
                           .refusesCode = true,
                           .maxSubGroups =
                               sizes.empty() ? 0 : limits().maxComputeWorkGroupInvocations / subGroupSizes[0],
                           .subGroupSizes = sizes};
  driver::describeKernelLibrary(has);
  limitLanguage(has);
  describePciAddress(physical, has);
  for (const char *extension : {"cl_khr_device_uuid", "cl_khr_suggested_local_work_size"})
    has.extensions.push_back({extension, CL_MAKE_VERSION(1, 0, 0)});
  return has;
}

std::vector<Adapter> findAdapters() {
  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "Weft", .apiVersion = VK_API_VERSION_1_2};
  const VkInstanceCreateInfo description{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                         .pApplicationInfo = &application};
  VkInstance instance = nullptr;
  check(api().vkCreateInstance(&description, nullptr, &instance), "start Vulkan");
  std::vector<Adapter> adapters;
  for (VkPhysicalDevice physical : listAll<VkPhysicalDevice>(api().vkEnumeratePhysicalDevices, instance)) {
    try {
      adapters.emplace_back(instance, physical);
    } catch (const Error &error) {
      log(fmt::format("a Vulkan device is left out: {}", error.what()));
    }
  }
  require(!adapters.empty(), CL_DEVICE_NOT_FOUND, "no driver has a device that Weft can use");
  if (!std::ranges::all_of(adapters, &Adapter::isSoftware)) std::erase_if(adapters, std::mem_fn(&Adapter::isSoftware));
  return adapters;
}

} // namespace weft::vulkan
