#pragma once

#include <cstdint>
#include <string_view>

namespace weft {

/// Everything that Weft reads from the environment. doc/settings.md describes each one.
enum class Setting {
  Devices,
  Log,
  Compiler,
  CacheHome,
  Home,
  CacheMegabytes,
  CpuTarget,
  CpuThreads,
  CpuWidth,
  CpuTier,
  CpuCodeFolder,
  Remote,
  RemoteKey,
  ConfigHome
};

/// The variable's value now, or its default when it is unset or empty.
std::string_view text(Setting setting) noexcept;

/// As `text`; a value that is not a whole number gives the default, and a line in the log.
uint64_t number(Setting setting);

/// True for any value but 0.
bool isEnabled(Setting setting) noexcept;

} // namespace weft
