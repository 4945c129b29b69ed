#include "devices/cuda/library.h"

#include "support/error.h"
#include "support/shared_library.h"

namespace weft::cuda {
namespace {

Api open() {
  const SharedLibrary library("libcuda.so.1", "NVIDIA's driver");
  Api functions{};
#define WEFT_FIND(member, symbol, parameters) library.find(functions.member, #symbol);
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
