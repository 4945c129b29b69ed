#pragma once

#include "binary/launch_abi.h"

#include <functional>
#include <optional>
#include <span>
#include <string>

namespace weft {

/// The host's copy of the string at an address of the device, or null.
using FindString = std::function<const char *(uint64_t address)>;

/// What OpenCL C's printf prints, whatever the application's locale. Gives nothing for a bad format, or for arguments
/// that are missing or of the wrong kind. An integer of another width than the format names is converted.
/// Without `findString`, strings are in the host's memory.
std::optional<std::string> formatPrint(const char *format, std::span<const abi::PrintArgument> arguments,
                                       const FindString &findString = {});

} // namespace weft
