#include "devices/level0/gpu.h"

#include "binary/level0_abi.h"
#include "binary/spirv_environment.h"
#include "devices/command.h"
#include "devices/common/kernel_library.h"

namespace weft::level0 {
namespace {

constexpr const char *inspect = "inspect the GPU";

/// Intel's GPUs all have it.
constexpr uint32_t usualSubGroupSize = 16;

uint32_t chooseQueueGroup(ze_device_handle_t device) {
  auto groups =
      enumerate(inspect, ze_command_queue_group_properties_t{ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES},
                api().zeDeviceGetCommandQueueGroupProperties, device);
  auto found = std::ranges::find_if(groups, [](const ze_command_queue_group_properties_t &group) {
    return (group.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) &&
           (group.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY) &&
           group.maxMemoryFillPatternSize >= driver::Fill::maxPatternSize;
  });
  require(found != groups.end(), CL_DEVICE_NOT_FOUND, "it has no queue that computes, copies and fills");
  return found - groups.begin();
}

/// OpenCL numbers its first six flags alike. The others take a build option that the driver does not pass.
cl_device_fp_config precisionOf(ze_device_fp_flags_t flags) {
  static_assert(ZE_DEVICE_FP_FLAG_DENORM == CL_FP_DENORM && ZE_DEVICE_FP_FLAG_FMA == CL_FP_FMA);
  return flags & (2 * CL_FP_FMA - 1);
}

/// Leaves what Level Zero's SPIR-V always has, and what the GPU reports.
void limitLanguage(driver::Capabilities &has, const ze_device_module_properties_t &modules) {
  // It promises sub-groups no independent progress.
  std::vector<std::string_view> lacking{"cl_ext_float_atomics", "__opencl_c_ext_", "cl_khr_extended_bit_ops",
                                        "cl_khr_subgroups", "__opencl_c_atomic_scope_all_devices"};
  // These need a ballot, which came with this version.
  if (modules.spirvVersionSupported < ZE_MAKE_VERSION(1, 3)) lacking.emplace_back("cl_khr_subgroup_");
  auto needs = [&](ze_device_module_flags_t flag, std::string_view name) {
    if (!(modules.flags & flag)) lacking.push_back(name);
    return modules.flags & flag;
  };
  needs(ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS, "cl_khr_int64_");
  has.halfPrecision = needs(ZE_DEVICE_MODULE_FLAG_FP16, "_fp16") ? precisionOf(modules.fp16flags) : 0;
  has.singlePrecision = precisionOf(modules.fp32flags);
  has.doublePrecision = needs(ZE_DEVICE_MODULE_FLAG_FP64, "_fp64") ? precisionOf(modules.fp64flags) : 0;
  driver::dropFeatures(has, lacking);
}

} // namespace

Gpu::Gpu(ze_driver_handle_t driver, ze_context_handle_t context, ze_device_handle_t device)
    : context(context), device(device) {
  check(api().zeDeviceGetProperties(device, &properties), inspect);
  require(properties.type == ZE_DEVICE_TYPE_GPU, CL_DEVICE_NOT_FOUND, "it is not a GPU");
  check(api().zeDeviceGetComputeProperties(device, &compute), inspect);
  check(api().zeDeviceGetModuleProperties(device, &modules), inspect);
  check(api().zeDeviceGetImageProperties(device, &images), inspect);
  check(api().zeDeviceGetMemoryAccessProperties(device, &access), inspect);
  require(modules.spirvVersionSupported >= ZE_MAKE_VERSION(1, 2), CL_DEVICE_NOT_FOUND, "it does not take SPIR-V 1.2");
  require(std::count(compute.subGroupSizes, compute.subGroupSizes + compute.numSubGroupSizes, usualSubGroupSize),
          CL_DEVICE_NOT_FOUND, "it has no sub-groups of {}", usualSubGroupSize);
  queueGroup = chooseQueueGroup(device);
  ze_driver_properties_t software{ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
  check(api().zeDriverGetProperties(driver, &software), inspect);
  compilerIdentity = fmt::format("{} {} ", properties.deviceId, software.driverVersion)
                         .append(std::begin(software.uuid.id), std::end(software.uuid.id));
}

Level0Target Gpu::target() const {
  return {std::min<uint32_t>(ZE_MINOR_VERSION(modules.spirvVersionSupported), spirv::writtenMinorVersion),
          usualSubGroupSize};
}

bool Gpu::sharesAllocations() const {
  constexpr uint32_t needed = ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC | ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT;
  return (access.sharedCrossDeviceAllocCapabilities & needed) == needed;
}

driver::Capabilities Gpu::capabilities() const {
  bool hasSharedMemory = sharesAllocations() || access.hostAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
  uint64_t memoryBytes = 0, cacheBytes = 0;
  for (const auto &memory :
       enumerate(inspect, ze_device_memory_properties_t{ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES},
                 api().zeDeviceGetMemoryProperties, device))
    memoryBytes += memory.totalSize;
  for (const auto &cache : enumerate(inspect, ze_device_cache_properties_t{ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES},
                                     api().zeDeviceGetCacheProperties, device))
    cacheBytes = std::max(cacheBytes, cache.cacheSize);
  std::vector<size_t> sizes(compute.subGroupSizes, compute.subGroupSizes + compute.numSubGroupSizes);
  driver::Capabilities has{.type = CL_DEVICE_TYPE_GPU,
                           .name = properties.name,
                           .vendor = "Intel(R) Corporation",
                           .vendorId = properties.vendorId,
                           .uuid = std::to_array(properties.uuid.id),
                           // A work-group runs on one sub-slice.
                           .computeUnits = properties.numSlices * properties.numSubslicesPerSlice,
                           .megahertz = properties.coreClockRate,
                           .vectors = {8},
                           .sharedVirtualMemory = hasSharedMemory ? CL_DEVICE_SVM_COARSE_GRAIN_BUFFER : 0U,
                           .globalBytes = memoryBytes,
                           .maxAllocationBytes = properties.maxMemAllocSize,
                           .cacheBytes = cacheBytes,
                           .cacheLineBytes = 64,
                           .localBytes = compute.maxSharedLocalMemory,
                           .localMemoryType = CL_LOCAL,
                           .maxConstantBytes = properties.maxMemAllocSize,
                           .maxConstantArguments = 8,
                           .maxArgumentBytes =
                               modules.maxArgumentsSize - 2 * sizeof(abi::Level0Launch) /* with its padding */,
                           .printBytes = modules.printfBufferSize,
                           .maxVariableBytes = 64 << 20,
                           .maxGroupSize = compute.maxTotalGroupSize,
                           .maxGroupExtent = {compute.maxGroupSizeX, compute.maxGroupSizeY, compute.maxGroupSizeZ},
                           .preferredGroupMultiple = std::ranges::max(sizes),
                           .nonUniformGroups = true,
                           .nativeKernels = true,
                           .maxSubGroups = static_cast<cl_uint>(compute.maxTotalGroupSize / std::ranges::min(sizes)),
                           .subGroupSizes = sizes};
  driver::describeKernelLibrary(has);
  limitLanguage(has, modules);
  if (ze_pci_ext_properties_t pci{ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES};
      api().zeDevicePciGetPropertiesExt(device, &pci) == ZE_RESULT_SUCCESS)
    has.setPciAddress({pci.address.domain, pci.address.bus, pci.address.device, pci.address.function});
  for (const char *extension : {"cl_khr_device_uuid", "cl_khr_suggested_local_work_size"})
    has.extensions.push_back({extension, CL_MAKE_VERSION(1, 0, 0)});
  return has;
}

} // namespace weft::level0
