#include "devices/level0/library.h"

namespace weft::level0 {
namespace {

Api open() {
  const SharedLibrary library("libze_loader.so.1", "the loader");
  Api functions{};
  WEFT_LEVEL0_FUNCTIONS(WEFT_FIND_FUNCTION)
  return functions;
}

std::string describe(ze_result_t result) {
  switch (result) {
  case ZE_RESULT_ERROR_DEVICE_LOST: return "the GPU is lost";
  case ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY: return "the host is out of memory";
  case ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY: return "the GPU is out of memory";
  case ZE_RESULT_ERROR_MODULE_BUILD_FAILURE: return "the GPU's compiler failed";
  case ZE_RESULT_ERROR_UNINITIALIZED: return "the loader found no driver with a GPU";
  default: return fmt::format("Level Zero's error {:#x}", static_cast<uint32_t>(result));
  }
}

} // namespace

const Api &api() {
  static const Api functions = open();
  return functions;
}

void check(ze_result_t result, const char *action) {
  if (result == ZE_RESULT_SUCCESS) return;
  cl_int code = result == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY ? CL_MEM_OBJECT_ALLOCATION_FAILURE
                : result == ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY ? CL_OUT_OF_HOST_MEMORY
                                                               : CL_OUT_OF_RESOURCES;
  fail(code, "cannot {}: {}", action, describe(result));
}

} // namespace weft::level0
