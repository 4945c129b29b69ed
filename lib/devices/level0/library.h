// The Level Zero loader, which is opened at run time.
#pragma once

#include "support/error.h"
#include "support/shared_library.h"

#include <level_zero/ze_api.h>

#include <memory>

namespace weft::level0 {

#define WEFT_LEVEL0_FUNCTIONS(X)                                                                                       \
  X(zeCommandListAppendBarrier)                                                                                        \
  X(zeCommandListAppendImageCopyFromMemory)                                                                            \
  X(zeCommandListAppendLaunchKernel)                                                                                   \
  X(zeCommandListAppendMemoryCopy)                                                                                     \
  X(zeCommandListAppendMemoryCopyRegion)                                                                               \
  X(zeCommandListAppendMemoryFill)                                                                                     \
  X(zeCommandListClose)                                                                                                \
  X(zeCommandListCreate)                                                                                               \
  X(zeCommandListCreateImmediate)                                                                                      \
  X(zeCommandListDestroy)                                                                                              \
  X(zeCommandQueueCreate)                                                                                              \
  X(zeCommandQueueDestroy)                                                                                             \
  X(zeCommandQueueExecuteCommandLists)                                                                                 \
  X(zeCommandQueueSynchronize)                                                                                         \
  X(zeContextCreate)                                                                                                   \
  X(zeDeviceGet)                                                                                                       \
  X(zeDeviceGetCacheProperties)                                                                                        \
  X(zeDeviceGetCommandQueueGroupProperties)                                                                            \
  X(zeDeviceGetComputeProperties)                                                                                      \
  X(zeDeviceGetImageProperties)                                                                                        \
  X(zeDeviceGetMemoryAccessProperties)                                                                                 \
  X(zeDeviceGetMemoryProperties)                                                                                       \
  X(zeDeviceGetModuleProperties)                                                                                       \
  X(zeDeviceGetProperties)                                                                                             \
  X(zeDevicePciGetPropertiesExt)                                                                                       \
  X(zeDriverGet)                                                                                                       \
  X(zeDriverGetProperties)                                                                                             \
  X(zeEventCreate)                                                                                                     \
  X(zeEventHostReset)                                                                                                  \
  X(zeEventHostSynchronize)                                                                                            \
  X(zeEventPoolCreate)                                                                                                 \
  X(zeEventQueryKernelTimestamp)                                                                                       \
  X(zeImageCreate)                                                                                                     \
  X(zeImageDestroy)                                                                                                    \
  X(zeInit)                                                                                                            \
  X(zeKernelCreate)                                                                                                    \
  X(zeKernelDestroy)                                                                                                   \
  X(zeKernelGetProperties)                                                                                             \
  X(zeKernelSetArgumentValue)                                                                                          \
  X(zeKernelSetGroupSize)                                                                                              \
  X(zeKernelSetIndirectAccess)                                                                                         \
  X(zeMemAllocDevice)                                                                                                  \
  X(zeMemAllocHost)                                                                                                    \
  X(zeMemAllocShared)                                                                                                  \
  X(zeMemFree)                                                                                                         \
  X(zeModuleBuildLogDestroy)                                                                                           \
  X(zeModuleBuildLogGetString)                                                                                         \
  X(zeModuleCreate)                                                                                                    \
  X(zeModuleDestroy)                                                                                                   \
  X(zeModuleGetNativeBinary)

struct Api {
  WEFT_LEVEL0_FUNCTIONS(WEFT_DECLARE_FUNCTION)
};

/// Throws if the loader is missing.
const Api &api();

/// Throws "cannot `action`: ..." for a failure.
void check(ze_result_t result, const char *action);

/// Destruction fails only after the device is lost, and then there is nothing to do about it.
template <auto destroy> struct Destroyer {
  void operator()(auto *handle) const { (api().*destroy)(handle); }
};
template <class Handle, auto destroy> using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<destroy>>;

/// Calls `function(arguments..., &handle)`.
template <class Result> Result create(const char *action, auto *function, auto... arguments) {
  typename Result::pointer handle = nullptr;
  check(function(arguments..., &handle), action);
  return Result(handle);
}

} // namespace weft::level0
