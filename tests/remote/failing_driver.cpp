// Preloaded into weftd, this makes a vendor's driver fail as that of a GPU may. FAILING_CALL names how.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

/// The first call with that name fails, if it is the chosen one.
bool failsNow(std::string_view name) {
  static bool hasFailed = false;
  const char *chosen = std::getenv("FAILING_CALL");
  if (hasFailed || !chosen || name != chosen) return false;
  std::fprintf(stderr, "%s fails\n", chosen);
  return hasFailed = true;
}

template <class Function> Function *original(Function *, const char *name) {
  return reinterpret_cast<Function *>(dlsym(RTLD_NEXT, name));
}

} // namespace

[[gnu::visibility("default")]] cl_int clFlush(cl_command_queue queue) {
  return failsNow("clFlush") ? CL_OUT_OF_RESOURCES : original(clFlush, "clFlush")(queue);
}

/// It leaves the event's status as it is.
[[gnu::visibility("default")]] cl_int clWaitForEvents(cl_uint count, const cl_event *events) {
  cl_int code = original(clWaitForEvents, "clWaitForEvents")(count, events);
  return failsNow("clWaitForEvents") ? CL_OUT_OF_RESOURCES : code;
}
