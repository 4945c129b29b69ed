#include "CL/api/answer.h"
#include "CL/api/guard.h"
#include "CL/api/identity.h"
#include "support/clock.h"

using namespace weft;

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id *platforms, cl_uint *count) {
  return guard(AnyPlatform{}, [&](Platform &platform) {
    require(platforms ? capacity != 0 : count != nullptr, CL_INVALID_VALUE, "there is no room for a result");
    if (platforms) *platforms = handleOf<cl_platform_id>(&platform);
    if (count) *count = 1;
  });
}

WEFT_EXPORT cl_int clIcdGetPlatformIDsKHR(cl_uint capacity, cl_platform_id *platforms, cl_uint *count) {
  return clGetPlatformIDs(capacity, platforms, count);
}

WEFT_EXPORT cl_int clGetPlatformInfo(cl_platform_id handle, cl_platform_info name, size_t capacity, void *value,
                                     size_t *size) {
  return guard(AnyPlatform{handle}, [&](Platform &platform) {
    Answer answer(capacity, value, size);
    auto allHaveHandles = [&] { return std::ranges::all_of(platform.devices(), &Device::hasExternalHandles); };
    switch (name) {
    case CL_PLATFORM_PROFILE: return answer.setText(identity::profile);
    case CL_PLATFORM_VERSION: return answer.setText(identity::versionText(identity::platformVersion));
    case CL_PLATFORM_NUMERIC_VERSION: return answer.set<cl_version>(identity::platformVersion);
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR: return answer.setText(identity::name);
    case CL_PLATFORM_EXTENSIONS: return answer.setNames(platform.extensions(), " ");
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION: return answer.setVersions(platform.extensions());
    case CL_PLATFORM_HOST_TIMER_RESOLUTION: return answer.set<cl_ulong>(hostTimeResolution);
    case CL_PLATFORM_ICD_SUFFIX_KHR: return answer.setText("WEFT");
    case CL_PLATFORM_COMMAND_BUFFER_CAPABILITIES_KHR:
      return answer.set<cl_bitfield>(CL_COMMAND_BUFFER_PLATFORM_UNIVERSAL_SYNC_KHR |
                                     CL_COMMAND_BUFFER_PLATFORM_REMAP_QUEUES_KHR |
                                     CL_COMMAND_BUFFER_PLATFORM_AUTOMATIC_REMAP_KHR);
    case CL_PLATFORM_SEMAPHORE_TYPES_KHR: return answer.set<cl_uint>(CL_SEMAPHORE_TYPE_BINARY_KHR);
    case CL_PLATFORM_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR:
    case CL_PLATFORM_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR:
      return answer.setIf<cl_uint>(allHaveHandles(), CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR);
    case CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR:
      return answer.setIf<cl_uint>(allHaveHandles(), CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR);
    default: unknownQuery(name);
    }
  });
}

WEFT_EXPORT void *clGetExtensionFunctionAddress(const char *name) {
  std::string_view wanted = name ? name : "";
#define WEFT_MATCH(function)                                                                                           \
  if (wanted == #function) return reinterpret_cast<void *>(extension::function);
  CL_WEFT_EXTENSION_FUNCTIONS(WEFT_MATCH)
#undef WEFT_MATCH
  // These have the prototypes of the OpenCL headers.
#define WEFT_MATCH(function)                                                                                           \
  if (wanted == #function) return reinterpret_cast<void *>(function);
  if (wanted == "clGetKernelSubGroupInfoKHR") return reinterpret_cast<void *>(clGetKernelSubGroupInfo);
  if (wanted == "clCreateCommandQueueWithPropertiesKHR")
    return reinterpret_cast<void *>(clCreateCommandQueueWithProperties);
  WEFT_MATCH(clIcdGetPlatformIDsKHR)
  WEFT_MATCH(clGetKernelSuggestedLocalWorkSizeKHR)
  WEFT_MATCH(clGetImageRequirementsInfoEXT)
  WEFT_MATCH(clCreateSemaphoreWithPropertiesKHR)
  WEFT_MATCH(clRetainSemaphoreKHR)
  WEFT_MATCH(clReleaseSemaphoreKHR)
  WEFT_MATCH(clEnqueueSignalSemaphoresKHR)
  WEFT_MATCH(clEnqueueWaitSemaphoresKHR)
  WEFT_MATCH(clGetSemaphoreHandleForTypeKHR)
  WEFT_MATCH(clGetSemaphoreInfoKHR)
  WEFT_MATCH(clEnqueueAcquireExternalMemObjectsKHR)
  WEFT_MATCH(clEnqueueReleaseExternalMemObjectsKHR)
  WEFT_MATCH(clHostMemAllocINTEL)
  WEFT_MATCH(clDeviceMemAllocINTEL)
  WEFT_MATCH(clSharedMemAllocINTEL)
  WEFT_MATCH(clMemFreeINTEL)
  WEFT_MATCH(clMemBlockingFreeINTEL)
  WEFT_MATCH(clGetMemAllocInfoINTEL)
  WEFT_MATCH(clSetKernelArgMemPointerINTEL)
  WEFT_MATCH(clEnqueueMemFillINTEL)
  WEFT_MATCH(clEnqueueMemsetINTEL)
  WEFT_MATCH(clEnqueueMemcpyINTEL)
  WEFT_MATCH(clEnqueueMigrateMemINTEL)
  WEFT_MATCH(clEnqueueMemAdviseINTEL)
#undef WEFT_MATCH
  return wanted == "clCreateProgramWithILKHR" ? reinterpret_cast<void *>(clCreateProgramWithIL) : nullptr;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id handle, const char *name) {
  return guard(handle, nullptr, [&](Platform &) { return clGetExtensionFunctionAddress(name); });
}

// Unloading is a hint, and the compiler takes none of this process's memory.
cl_int clUnloadCompiler() { return CL_SUCCESS; }

cl_int clUnloadPlatformCompiler(cl_platform_id handle) {
  return guard(handle, [](Platform &) {});
}
