// What the platform and its devices say of themselves.
#pragma once

#include <CL/cl.h>

namespace weft::identity {

inline constexpr const char *name = "Weft";
inline constexpr const char *profile = "FULL_PROFILE";
inline constexpr const char *release = WEFT_VERSION;
inline constexpr const char *version = "OpenCL 3.0 Weft " WEFT_VERSION;
inline constexpr cl_version numericVersion = CL_MAKE_VERSION(3, 0, 0);

} // namespace weft::identity
