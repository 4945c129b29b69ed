// An ICD that is the library in ALTERED_DRIVER under another name. FAILING_CALL makes it fail once, as the driver of a
// GPU may.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <sys/mman.h>

#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

cl_icd_dispatch original;

/// The first call with that name fails, if it is the chosen one.
bool failsNow(std::string_view name) {
  static bool hasFailed = false;
  const char *chosen = std::getenv("FAILING_CALL");
  if (hasFailed || !chosen || name != chosen) return false;
  std::fprintf(stderr, "%s fails\n", chosen);
  return hasFailed = true;
}

cl_int flush(cl_command_queue queue) { return failsNow("clFlush") ? CL_OUT_OF_RESOURCES : original.clFlush(queue); }

/// It leaves the event's status as it is.
cl_int wait(cl_uint count, const cl_event *events) {
  cl_int code = original.clWaitForEvents(count, events);
  return failsNow("clWaitForEvents") ? CL_OUT_OF_RESOURCES : code;
}

cl_int describe(cl_platform_id platform, cl_platform_info name, size_t capacity, void *value, size_t *size) {
  return original.clGetPlatformInfo(platform, name == CL_PLATFORM_NAME ? CL_PLATFORM_ICD_SUFFIX_KHR : name, capacity,
                                    value, size);
}

cl_platform_id alteredPlatform() {
  void *library = dlopen(std::getenv("ALTERED_DRIVER"), RTLD_NOW);
  auto *find = reinterpret_cast<void *(*)(const char *)>(dlsym(library, "clGetExtensionFunctionAddress"));
  cl_platform_id platform = nullptr;
  reinterpret_cast<decltype(&clGetPlatformIDs)>(find("clIcdGetPlatformIDsKHR"))(1, &platform, nullptr);
  cl_icd_dispatch &table = **reinterpret_cast<cl_icd_dispatch **>(platform);
  const auto start = reinterpret_cast<uintptr_t>(&table), inPage = start % 4096;
  mprotect(std::bit_cast<void *>(start - inPage), inPage + sizeof table, PROT_READ | PROT_WRITE);
  original = table;
  table.clFlush = flush;
  table.clWaitForEvents = wait;
  table.clGetPlatformInfo = describe;
  return platform;
}

cl_int list(cl_uint, cl_platform_id *platforms, cl_uint *count) {
  static cl_platform_id platform = alteredPlatform();
  if (platforms) *platforms = platform;
  if (count) *count = 1;
  return CL_SUCCESS;
}

} // namespace

[[gnu::visibility("default")]] void *clGetExtensionFunctionAddress(const char *name) {
  if (std::strcmp(name, "clGetPlatformInfo") == 0) return reinterpret_cast<void *>(describe);
  return std::strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? reinterpret_cast<void *>(list) : nullptr;
}
