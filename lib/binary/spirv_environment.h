// The SPIR-V that weftc takes. Devices report these lists, and modules are checked against them.
#pragma once

#include <cstdint>
#include <span>

namespace weft::spirv {

/// All versions from 1.0 to this one.
inline constexpr uint32_t latestMinorVersion = 4;

std::span<const char *const> instructionSets();
std::span<const char *const> extensions();
std::span<const uint32_t> capabilities();

} // namespace weft::spirv
