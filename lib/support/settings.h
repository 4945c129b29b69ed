#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace weft {

/// Everything that Weft reads from the environment.
enum class Setting {
  Devices,
  Log,
  Check,
  Trace,
  Compiler,
  CompileSeconds,
  CompileMegabytes,
  CacheHome,
  Home,
  CacheMegabytes,
  CpuTarget,
  CpuThreads,
  CpuWidth,
  CpuTier,
  CpuVariant,
  CpuBfloat16,
  CpuCodeFolder,
  Proxy,
  IcdVendors,
  Remote,
  RemoteFabric,
  RemoteKey,
  ConfigHome
};

struct SettingRow {
  Setting setting;
  const char *variable;
  std::string_view fallback;
  std::string_view meaning; ///< For the manual, with code in backquotes. It explains a fallback that is empty.
};

/// doc/settings.md and the manual page are made from this.
std::span<const SettingRow> settingsTable();

/// False if the variable is unset or empty.
bool isSet(Setting setting) noexcept;

/// The variable's value now, or its default when it is unset or empty.
std::string_view text(Setting setting) noexcept;

/// As `text`; a value that is not a whole number gives the default, and a line in the log.
uint64_t number(Setting setting);

/// True for any value but 0.
bool isEnabled(Setting setting) noexcept;

} // namespace weft
