#pragma once

#include <string>

namespace llvm {
class DILocation;
}

namespace weftc {

/// On each function that was compiled with -g. It is part of the stored IR. A module may have debug information without
/// it, for the sake of checked mode or a report.
inline constexpr const char *debuggableAttribute = "weft-debuggable";

/// The file and line, as diagnostics have them. `location` may be null.
std::string placeOf(const llvm::DILocation *location);

} // namespace weftc
