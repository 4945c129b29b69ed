#pragma once

#include "binary/launch_abi.h"

#include <optional>
#include <span>
#include <string>

namespace weft {

/// What OpenCL C's printf prints, whatever the application's locale. Gives nothing for a bad format, or for arguments
/// that are missing or of the wrong kind. An integer of another width than the format names is converted.
std::optional<std::string> formatPrint(const char *format, std::span<const abi::PrintArgument> arguments);

} // namespace weft
