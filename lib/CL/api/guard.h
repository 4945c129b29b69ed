// The one boundary between exceptions and error codes. An entry point passes its first handle and a body, which gets
// the object behind that handle. A failure's cause goes to the log and to the callback of that object's context.
#pragma once

#include "CL/api/handles.h"
#include "support/current_error.h"
#include "support/float_controls.h"

namespace weft {

/// In place of the handle, for calls that have none or that accept null for the platform.
struct AnyPlatform {
  cl_platform_id handle = nullptr;
};

inline Ref<Platform> resolve(AnyPlatform platform) {
  return platform.handle ? resolve(platform.handle) : Platform::instance();
}

template <class Subject, class Body>
cl_int guard(Subject subject, Body &&body, const char *call = __builtin_FUNCTION()) noexcept {
  DefaultFloatControls controls;
  decltype(resolve(subject)) object;
  try {
    object = resolve(subject);
    if (forkCount() && object->errorContext()) [[unlikely]]
      object->errorContext()->requireOwnDevices();
    body(*object);
    return CL_SUCCESS;
  } catch (const std::exception &) {
    Error error = currentError();
    report(object ? object->errorContext() : nullptr, call, error);
    return error.code();
  }
}

/// For calls that return what the body returns, or null and a code in `status`.
template <class Subject, class Body>
auto guard(Subject subject, cl_int *status, Body &&body, const char *call = __builtin_FUNCTION()) noexcept {
  decltype(body(*resolve(subject))) result = nullptr;
  cl_int code = guard(subject, [&](auto &object) { result = body(object); }, call);
  if (status) *status = code;
  return result;
}

template <class HandleType> cl_int retain(HandleType handle, const char *call = __builtin_FUNCTION()) {
  return guard(handle, [](Object &object) { object.retain(); }, call);
}

template <class HandleType> cl_int release(HandleType handle, const char *call = __builtin_FUNCTION()) {
  using Traits = HandleTraits<HandleType>;
  auto body = [](Object &object) {
    require(object.release(), Traits::invalid, "the {} has already been released", Traits::name);
  };
  return guard(handle, body, call);
}

} // namespace weft
