// What the platform and its devices say of themselves.
#pragma once

#include <CL/cl.h>
#include <fmt/core.h>

namespace weft::identity {

inline constexpr const char *name = "Weft";
inline constexpr const char *profile = "FULL_PROFILE";
inline constexpr const char *release = WEFT_VERSION;
inline constexpr cl_version platformVersion = CL_MAKE_VERSION(3, 1, 0);

inline std::string versionText(cl_version version) {
  return fmt::format("OpenCL {}.{} {} {}", CL_VERSION_MAJOR(version), CL_VERSION_MINOR(version), name, release);
}

} // namespace weft::identity
