#include "CL/api/answer.h"
#include "CL/api/checks.h"
#include "CL/api/guard.h"
#include "CL/api/identity.h"
#include "CL/api/recording.h"
#include "binary/digest.h"
#include "binary/spirv_environment.h"
#include "support/clock.h"

using namespace weft;

namespace {

std::vector<driver::Feature> languageVersions(const Device &device) {
  std::vector<driver::Feature> versions;
  for (auto [major, minor] : {std::pair{1U, 0U}, {1, 1}, {1, 2}, {3, 0}, {3, 1}})
    if (cl_version version = CL_MAKE_VERSION(major, minor, 0); version <= device.version())
      versions.push_back({"OpenCL C", version});
  return versions;
}

std::vector<driver::Feature> spirvVersions(const Device &device) {
  std::vector<driver::Feature> versions;
  for (uint32_t minor = 0; device.takesSpirv() && minor <= spirv::latestMinorVersion; ++minor)
    versions.push_back({"SPIR-V", CL_MAKE_VERSION(1, minor, 0)});
  return versions;
}

/// With the version in each name.
std::vector<driver::Feature> spirvNames(const Device &device) {
  std::vector<driver::Feature> versions = spirvVersions(device);
  for (auto &[name, version] : versions) name += fmt::format("_1.{}", CL_VERSION_MINOR(version));
  return versions;
}

cl_bitfield floatAtomics(const driver::Capabilities &has, int bits) {
  auto bit = [&](const char *space, const char *operation, cl_bitfield value) {
    return has.offers(fmt::format("__opencl_c_ext_fp{}_{}_atomic_{}", bits, space, operation)) ? value : 0;
  };
  return bit("global", "add", CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT) |
         bit("global", "min_max", CL_DEVICE_GLOBAL_FP_ATOMIC_MIN_MAX_EXT) |
         bit("local", "add", CL_DEVICE_LOCAL_FP_ATOMIC_ADD_EXT) |
         bit("local", "min_max", CL_DEVICE_LOCAL_FP_ATOMIC_MIN_MAX_EXT);
}

cl_bitfield dotProductInputs(const driver::Capabilities &has) {
  return (has.offers("__opencl_c_integer_dot_product_input_4x8bit") ? CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR
                                                                    : 0) |
         (has.offers("cl_khr_integer_dot_product") ? CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR : 0);
}

using DotProductAcceleration = cl_device_integer_dot_product_acceleration_properties_khr;

DotProductAcceleration dotProductInstructions(const processor::Vectors &vectors) {
  return {.signed_accelerated = vectors.dotsAlikeBytes,
          .unsigned_accelerated = vectors.dotsAlikeBytes,
          .mixed_signedness_accelerated = vectors.dotsMixedBytes};
}

/// For the memory that `kind` of shared virtual memory stands for.
cl_bitfield unifiedAccess(const Device &device, cl_device_svm_capabilities kind) {
  cl_device_svm_capabilities has = device.capabilities().sharedVirtualMemory;
  if (!device.hasUnifiedMemory() || !(has & kind)) return 0;
  return CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL |
         (has & CL_DEVICE_SVM_FINE_GRAIN_BUFFER ? CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL : 0) |
         (has & CL_DEVICE_SVM_ATOMICS ? CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL : 0);
}

std::vector<cl_device_partition_property> partitionSchemes(const Device &device) {
  if (!device.capabilities().maxSubDevices) return {0};
  std::vector<cl_device_partition_property> schemes{CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS};
  if (device.affinityDomains()) schemes.push_back(CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN);
  return schemes;
}

void describe(Device &device, cl_device_info name, const Answer &answer) {
  const driver::Capabilities &has = device.capabilities();
  auto only = [&](bool isOffered) -> const Answer & {
    if (!isOffered) unknownQuery(name);
    return answer;
  };
  switch (name) {
  // Identity
  case CL_DEVICE_REFERENCE_COUNT: return answer.set<cl_uint>(device.parent() ? device.referenceCount() : 1);
  case CL_DEVICE_TYPE: return answer.set<cl_device_type>(has.type);
  case CL_DEVICE_NAME: return answer.setText(has.name);
  case CL_DEVICE_VENDOR: return answer.setText(has.vendor);
  case CL_DEVICE_VENDOR_ID: return answer.set<cl_uint>(has.vendorId);
  case CL_DEVICE_PLATFORM: return answer.set<cl_platform_id>(handleOf<cl_platform_id>(&Platform::instance()));
  case CL_DEVICE_PROFILE: return answer.setText(identity::profile);
  case CL_DEVICE_VERSION: return answer.setText(identity::versionText(device.version()));
  case CL_DEVICE_NUMERIC_VERSION: return answer.set<cl_version>(device.version());
  case CL_DRIVER_VERSION: return answer.setText(identity::release);
  case CL_DEVICE_UUID_KHR: return only(has.offers("cl_khr_device_uuid")).setArray<cl_uchar>(has.uuid);
  case CL_DRIVER_UUID_KHR:
    return only(has.offers("cl_khr_device_uuid")).setArray<cl_uchar>(uuidOf(identity::versionText(device.version())));
  // Only Windows has these.
  case CL_DEVICE_LUID_VALID_KHR:
  case CL_DEVICE_NODE_MASK_KHR: return only(has.offers("cl_khr_device_uuid")).set<cl_uint>(0);
  case CL_DEVICE_LUID_KHR:
    return only(has.offers("cl_khr_device_uuid")).set<std::array<cl_uchar, CL_LUID_SIZE_KHR>>({});
  // A date that no submission to Khronos has.
  case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: return answer.setText("v0000-01-01-00");
  case CL_DEVICE_EXTENSIONS: return answer.setNames(device.extensions(), " ");
  case CL_DEVICE_EXTENSIONS_WITH_VERSION: return answer.setVersions(device.extensions());
  case CL_DEVICE_AVAILABLE: return answer.set<cl_bool>(device.isAvailable());
  case CL_DEVICE_COMPILER_AVAILABLE:
  case CL_DEVICE_LINKER_AVAILABLE:
  case CL_DEVICE_ENDIAN_LITTLE:
  case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC: return answer.set<cl_bool>(CL_TRUE);

  // Language
  case CL_DEVICE_OPENCL_C_VERSION: return answer.setText("OpenCL C 1.2 Weft");
  case CL_DEVICE_OPENCL_C_ALL_VERSIONS: return answer.setVersions(languageVersions(device));
  case CL_DEVICE_OPENCL_C_FEATURES: return answer.setVersions(has.languageFeatures);
  case CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT:
    // The version that -cl-std=CLC++ selects. That of C++ for OpenCL 2021 does not fit in a cl_version.
    return only(has.offers("cl_ext_cxx_for_opencl")).set<cl_version>(CL_MAKE_VERSION(1, 0, 0));
  case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT:
    return answer.set<cl_bool>(has.offers("__opencl_c_generic_address_space"));
  case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
    return answer.set<cl_bool>(has.offers("__opencl_c_work_group_collective_functions"));
  case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
  case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE: return answer.set<size_t>(has.maxVariableBytes);
  case CL_DEVICE_HALF_FP_CONFIG: return answer.set<cl_device_fp_config>(has.halfPrecision);
  case CL_DEVICE_SINGLE_FP_CONFIG: return answer.set<cl_device_fp_config>(has.singlePrecision);
  case CL_DEVICE_DOUBLE_FP_CONFIG: return answer.set<cl_device_fp_config>(has.doublePrecision);
  case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES: return answer.set<cl_device_atomic_capabilities>(has.atomics);
  case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES: return answer.set<cl_device_atomic_capabilities>(has.fences);
  case CL_DEVICE_PRINTF_BUFFER_SIZE: return answer.set<size_t>(has.printBytes);
  case CL_DEVICE_MAX_PARAMETER_SIZE: return answer.set<size_t>(has.maxArgumentBytes);
  case CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: return answer.set<cl_bitfield>(floatAtomics(has, 16));
  case CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: return answer.set<cl_bitfield>(floatAtomics(has, 32));
  case CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: return answer.set<cl_bitfield>(floatAtomics(has, 64));
  case CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR: return answer.set<cl_bitfield>(dotProductInputs(has));
  case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR:
    return answer.set<DotProductAcceleration>(dotProductInstructions({}));
  case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR:
    return answer.set<DotProductAcceleration>(dotProductInstructions(has.vectors));

  // SPIR-V
  case CL_DEVICE_IL_VERSION: return answer.setNames(spirvNames(device), " ");
  case CL_DEVICE_ILS_WITH_VERSION: return answer.setVersions(spirvVersions(device));
  case CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR:
    return only(device.takesSpirv()).setArray<const char *>(spirv::instructionSets());
  case CL_DEVICE_SPIRV_EXTENSIONS_KHR:
    return only(device.takesSpirv()).setArray<const char *>(spirv::extensions(device.language()));
  case CL_DEVICE_SPIRV_CAPABILITIES_KHR:
    return only(device.takesSpirv()).setArray<cl_uint>(spirv::capabilities(device.language()));

  // Execution
  case CL_DEVICE_MAX_COMPUTE_UNITS: return answer.set<cl_uint>(has.computeUnits);
  case CL_DEVICE_MAX_CLOCK_FREQUENCY: return answer.set<cl_uint>(has.megahertz);
  case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: return answer.set<cl_uint>(3);
  case CL_DEVICE_MAX_WORK_ITEM_SIZES: return answer.setArray<size_t>(has.maxGroupExtent);
  case CL_DEVICE_MAX_WORK_GROUP_SIZE: return answer.set<size_t>(has.maxGroupSize);
  case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return answer.set<size_t>(has.preferredGroupMultiple);
  case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT: return answer.set<cl_bool>(has.nonUniformGroups);
  case CL_DEVICE_MAX_NUM_SUB_GROUPS: return answer.set<cl_uint>(has.maxSubGroups);
  case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS: return answer.set<cl_bool>(has.offers("cl_khr_subgroups"));
  case CL_DEVICE_SUB_GROUP_SIZES_INTEL: return answer.setArray<size_t>(has.subGroupSizes);
  case CL_DEVICE_EXECUTION_CAPABILITIES:
    return answer.set<cl_device_exec_capabilities>(CL_EXEC_KERNEL | (has.nativeKernels ? CL_EXEC_NATIVE_KERNEL : 0));
  case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES: return answer.set<cl_command_queue_properties>(Queue::supportedFlags);
  case CL_DEVICE_PROFILING_TIMER_RESOLUTION: return answer.set<size_t>(hostTimeResolution);

  // Work-items fill the lanes, so kernels gain nothing from explicit vectors.
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR:
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT:
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT:
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG:
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT: return answer.set<cl_uint>(1);
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF: return answer.set<cl_uint>(has.halfPrecision ? 1 : 0);
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE: return answer.set<cl_uint>(has.doublePrecision ? 1 : 0);
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR: return answer.set<cl_uint>(std::min(has.vectors.bytes, 16U));
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT: return answer.set<cl_uint>(std::min(has.vectors.bytes / 2, 16U));
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_INT:
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT: return answer.set<cl_uint>(has.vectors.bytes / 4);
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG: return answer.set<cl_uint>(has.vectors.bytes / 8);
  // Arithmetic on `half` takes place in the lanes of `float`.
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF: return answer.set<cl_uint>(has.halfPrecision ? has.vectors.bytes / 4 : 0);
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE:
    return answer.set<cl_uint>(has.doublePrecision ? has.vectors.bytes / 8 : 0);

  // Memory
  case CL_DEVICE_ADDRESS_BITS: return answer.set<cl_uint>(64);
  case CL_DEVICE_HOST_UNIFIED_MEMORY: return answer.set<cl_bool>(has.sharesHostMemory);
  case CL_DEVICE_GLOBAL_MEM_SIZE: return answer.set<cl_ulong>(has.globalBytes);
  case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return answer.set<cl_ulong>(has.maxAllocationBytes);
  case CL_DEVICE_GLOBAL_MEM_CACHE_TYPE: return answer.set<cl_device_mem_cache_type>(CL_READ_WRITE_CACHE);
  case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE: return answer.set<cl_ulong>(has.cacheBytes);
  case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE: return answer.set<cl_uint>(has.cacheLineBytes);
  case CL_DEVICE_LOCAL_MEM_TYPE: return answer.set<cl_device_local_mem_type>(has.localMemoryType);
  case CL_DEVICE_LOCAL_MEM_SIZE: return answer.set<cl_ulong>(has.localBytes);
  case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: return answer.set<cl_ulong>(has.maxConstantBytes);
  case CL_DEVICE_MAX_CONSTANT_ARGS: return answer.set<cl_uint>(has.maxConstantArguments);
  case CL_DEVICE_MEM_BASE_ADDR_ALIGN: return answer.set<cl_uint>(has.originAlignment * 8);
  case CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE: return answer.set<cl_uint>(MemoryObject::alignment);
  case CL_DEVICE_SVM_CAPABILITIES: return answer.set<cl_device_svm_capabilities>(has.sharedVirtualMemory);
  case CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL:
  case CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL:
  case CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
  case CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
    return answer.set<cl_bitfield>(unifiedAccess(device, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER));
  case CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL:
    return answer.set<cl_bitfield>(unifiedAccess(device, CL_DEVICE_SVM_FINE_GRAIN_SYSTEM));
  // Zero means the alignment of the type itself.
  case CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT:
  case CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT:
  case CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT: return answer.set<cl_uint>(0);

  // Sub-devices
  case CL_DEVICE_PARENT_DEVICE: return answer.set<cl_device_id>(handleOf<cl_device_id>(device.parent()));
  case CL_DEVICE_PARTITION_TYPE: return answer.setArray<cl_device_partition_property>(device.partition());
  case CL_DEVICE_PARTITION_MAX_SUB_DEVICES: return answer.set<cl_uint>(has.maxSubDevices);
  case CL_DEVICE_PARTITION_PROPERTIES: return answer.setArray<cl_device_partition_property>(partitionSchemes(device));
  case CL_DEVICE_PARTITION_AFFINITY_DOMAIN: {
    cl_device_affinity_domain domains = device.affinityDomains();
    return answer.set<cl_device_affinity_domain>(domains ? domains | CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE : 0);
  }

  // Command buffers
  case CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR:
    return answer.set<cl_bitfield>(CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR |
                                   CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR |
                                   CL_COMMAND_BUFFER_CAPABILITY_MULTIPLE_QUEUE_KHR |
                                   (has.hasDeviceQueues() ? CL_COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR : 0));
  case CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR:
    return answer.set<cl_command_queue_properties>(Queue::supportedFlags);
  case CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR: return answer.set<cl_command_queue_properties>(0);
  case CL_DEVICE_COMMAND_BUFFER_NUM_SYNC_DEVICES_KHR: return answer.set<cl_uint>(1);
  case CL_DEVICE_COMMAND_BUFFER_SYNC_DEVICES_KHR:
    return answer.set<cl_device_id>(handleOf<cl_device_id>(&device.root()));
  case CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR: return answer.set<cl_bitfield>(allDispatchFields);

  // Images
  case CL_DEVICE_IMAGE_SUPPORT: return answer.set<cl_bool>(!has.images.formats.empty());
  case CL_DEVICE_MAX_READ_IMAGE_ARGS: return answer.set<cl_uint>(has.images.maxRead);
  case CL_DEVICE_MAX_WRITE_IMAGE_ARGS:
  case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS: return answer.set<cl_uint>(has.images.maxWritten);
  case CL_DEVICE_MAX_SAMPLERS: return answer.set<cl_uint>(has.images.maxSamplers);
  case CL_DEVICE_IMAGE2D_MAX_WIDTH:
  case CL_DEVICE_IMAGE2D_MAX_HEIGHT: return answer.set<size_t>(has.images.maxSide2D);
  case CL_DEVICE_IMAGE3D_MAX_WIDTH:
  case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
  case CL_DEVICE_IMAGE3D_MAX_DEPTH: return answer.set<size_t>(has.images.maxSide3D);
  case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE: return answer.set<size_t>(has.images.maxBufferPixels);
  case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE: return answer.set<size_t>(has.images.maxLayers);
  case CL_DEVICE_IMAGE_PITCH_ALIGNMENT:
  case CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT:
    return answer.set<cl_uint>(has.offers("cl_khr_image2d_from_buffer") ? 1 : 0);

  // Pipes and device-side enqueue. Appendix H of the specification gives zeros for a device without them.
  case CL_DEVICE_PIPE_SUPPORT: return answer.set<cl_bool>(has.hasPipes());
  case CL_DEVICE_MAX_PIPE_ARGS: return answer.set<cl_uint>(has.hasPipes() * driver::pipeLimits.arguments);
  case CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS:
    return answer.set<cl_uint>(has.hasPipes() * driver::pipeLimits.reservations);
  case CL_DEVICE_PIPE_MAX_PACKET_SIZE: return answer.set<cl_uint>(has.hasPipes() * driver::pipeLimits.packetBytes);
  case CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE:
    return answer.set<cl_uint>(has.hasDeviceQueues() * driver::enqueueLimits.preferredQueueBytes);
  case CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE:
    return answer.set<cl_uint>(has.hasDeviceQueues() * driver::enqueueLimits.maxQueueBytes);
  case CL_DEVICE_MAX_ON_DEVICE_QUEUES: return answer.set<cl_uint>(has.hasDeviceQueues() * driver::enqueueLimits.queues);
  case CL_DEVICE_MAX_ON_DEVICE_EVENTS: return answer.set<cl_uint>(has.hasDeviceQueues() * driver::enqueueLimits.events);
  case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES:
    return answer.set<cl_bitfield>(
        has.hasDeviceQueues() ? CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT : 0);
  case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES:
    return answer.set<cl_bitfield>(has.hasDeviceQueues() * Queue::supportedFlags);

  // Semaphores and external handles
  case CL_DEVICE_SEMAPHORE_TYPES_KHR: return answer.set<cl_uint>(CL_SEMAPHORE_TYPE_BINARY_KHR);
  case CL_DEVICE_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR:
  case CL_DEVICE_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR:
    return answer.setIf<cl_uint>(device.hasExternalHandles(), CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR);
  case CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR:
  case CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR:
    return answer.setIf<cl_uint>(device.hasExternalHandles(), CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR);

  case CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR:
    return only(has.offers("cl_khr_kernel_clock"))
        .set<cl_bitfield>(CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR | CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR |
                          CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR);
  case CL_DEVICE_ERROR_CORRECTION_SUPPORT: return answer.set<cl_bool>(CL_FALSE);
  case CL_DEVICE_BUILT_IN_KERNELS: return answer.setNames(builtInKernels(), ";");
  case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION: return answer.setVersions(builtInKernels());
  default:
    if (!device.capabilities().vendorQueries.contains(name)) unknownQuery(name);
    return answer.setArray<char>(device.capabilities().vendorQueries.at(name));
  }
}

} // namespace

cl_int clGetDeviceIDs(cl_platform_id handle, cl_device_type type, cl_uint capacity, cl_device_id *devices,
                      cl_uint *count) {
  return guard(AnyPlatform{handle}, [&](Platform &platform) {
    require(devices ? capacity != 0 : count != nullptr, CL_INVALID_VALUE, "there is no room for a result");
    // Applications read the count without looking at the status.
    if (count) *count = 0;
    std::vector<cl_device_id> found = handlesOf(devicesOfType(platform, type));
    if (devices) std::copy_n(found.begin(), std::min<size_t>(found.size(), capacity), devices);
    if (count) *count = found.size();
  });
}

cl_int clGetDeviceInfo(cl_device_id handle, cl_device_info name, size_t capacity, void *value, size_t *size) {
  return guard(handle, [&](Device &device) { describe(device, name, {capacity, value, size}); });
}

cl_int clGetHostTimer(cl_device_id handle, cl_ulong *host) {
  return guard(handle, [&](Device &) {
    require(host, CL_INVALID_VALUE, "there is no room for a result");
    *host = hostTime();
  });
}

cl_int clGetDeviceAndHostTimer(cl_device_id handle, cl_ulong *device, cl_ulong *host) {
  return guard(handle, [&](Device &) {
    require(device && host, CL_INVALID_VALUE, "there is no room for a result");
    // Drivers report their times on the host's clock.
    *device = *host = hostTime();
  });
}
