#include "devices/cuda/library.h"

#include "support/error.h"

#include <dlfcn.h>

namespace weft::cuda {
namespace {

Api open() {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) fail(CL_DEVICE_NOT_FOUND, "cannot open NVIDIA's driver: {}", dlerror());
  Api functions{};
  auto find = [&]<class Function>(Function *&function, const char *symbol) {
    function = reinterpret_cast<Function *>(dlsym(library, symbol));
    require(function, CL_DEVICE_NOT_FOUND, "NVIDIA's driver is too old: it has no {}", symbol);
  };
#define WEFT_FIND(member, symbol, parameters) find(functions.member, #symbol);
  WEFT_CUDA_FUNCTIONS(WEFT_FIND)
#undef WEFT_FIND
  return functions;
}

} // namespace

const Api &api() {
  static const Api functions = open();
  return functions;
}

void check(Result result, const char *action) {
  if (result == Result::Success) return;
  const char *name = nullptr;
  api().getErrorName(result, &name);
  fail(result == Result::OutOfMemory ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_OUT_OF_RESOURCES, "cannot {}: {}", action,
       name ? name : "an unknown CUDA error");
}

} // namespace weft::cuda
