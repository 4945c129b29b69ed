#include "devices/vulkan/library.h"

namespace weft::vulkan {

const Api &api() {
  static const Api opened = [] {
    const SharedLibrary library("libvulkan.so.1", "the loader");
    Api functions{};
    WEFT_VULKAN_FUNCTIONS(WEFT_FIND_FUNCTION)
    return functions;
  }();
  return opened;
}

void check(VkResult result, const char *action) {
  switch (result) {
  case VK_SUCCESS: return;
  case VK_ERROR_OUT_OF_HOST_MEMORY: fail(CL_OUT_OF_HOST_MEMORY, "cannot {}: the host is out of memory", action);
  case VK_ERROR_OUT_OF_DEVICE_MEMORY: fail(CL_OUT_OF_RESOURCES, "cannot {}: the GPU is out of memory", action);
  case VK_ERROR_DEVICE_LOST: fail(CL_OUT_OF_RESOURCES, "cannot {}: the GPU is lost", action);
  case VK_ERROR_INCOMPATIBLE_DRIVER: fail(CL_OUT_OF_RESOURCES, "cannot {}: no driver is installed", action);
  default: fail(CL_OUT_OF_RESOURCES, "cannot {}: Vulkan's error {}", action, static_cast<int>(result));
  }
}

} // namespace weft::vulkan
