// A GPU and what its driver says of it.
#pragma once

#include "binary/kernel_code.h"
#include "devices/capabilities.h"
#include "devices/level0/library.h"

namespace weft::level0 {

/// Lives as long as the process, and never changes.
struct Gpu {
  /// Throws if Weft cannot use it.
  Gpu(ze_driver_handle_t driver, ze_context_handle_t context, ze_device_handle_t device);

  driver::Capabilities capabilities() const;
  Level0Target target() const;
  /// Whether kernels can use atomics on a shared allocation, and the host can use it meanwhile.
  bool sharesAllocations() const;
  Extent maxGridSize() const { return {compute.maxGroupCountX, compute.maxGroupCountY, compute.maxGroupCountZ}; }

  ze_context_handle_t context; ///< Shared by the GPUs of one driver.
  ze_device_handle_t device;
  uint32_t queueGroup = 0;
  std::string compilerIdentity; ///< Differs whenever its machine code could.
  ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, .type = ZE_DEVICE_TYPE_GPU};
  ze_device_compute_properties_t compute{ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
  ze_device_module_properties_t modules{ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
  ze_device_image_properties_t images{ZE_STRUCTURE_TYPE_DEVICE_IMAGE_PROPERTIES};
  ze_device_memory_access_properties_t access{ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES};
};

/// Calls `function(handle..., &count, values)` for the count, and again for the values.
template <class Value> std::vector<Value> enumerate(const char *action, Value blank, auto *function, auto... handle) {
  uint32_t count = 0;
  check(function(handle..., &count, nullptr), action);
  std::vector<Value> values(count, blank);
  check(function(handle..., &count, values.data()), action);
  values.resize(count);
  return values;
}

} // namespace weft::level0
