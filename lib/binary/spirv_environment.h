// The SPIR-V that weftc takes. Devices report these lists, and modules are checked against them.
#pragma once

#include "binary/compiler_protocol.h"

#include <span>

namespace weft::spirv {

/// All versions from 1.0 to this one.
inline constexpr uint32_t latestMinorVersion = 6;

/// The latest that weftc writes, since more drivers take it.
inline constexpr uint32_t writtenMinorVersion = 4;

std::span<const char *const> instructionSets();
// These follow the extensions and features of a device's OpenCL C.
std::vector<const char *> extensions(const Language &language);
std::vector<uint32_t> capabilities(const Language &language);

} // namespace weft::spirv
