#include "support/settings.h"

#include "support/log.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <optional>

namespace weft {
namespace {

struct Row {
  Setting setting;
  const char *variable;
  std::string_view fallback;
};

constexpr std::array table{
    Row{Setting::Devices, "WEFT_DEVICES", ""},
    Row{Setting::Log, "WEFT_LOG", "0"},
    Row{Setting::Compiler, "WEFT_COMPILER", ""},
    Row{Setting::CacheHome, "XDG_CACHE_HOME", ""},
    Row{Setting::Home, "HOME", ""},
    Row{Setting::CacheMegabytes, "WEFT_CACHE_MB", "1024"},
    Row{Setting::CpuTarget, "WEFT_CPU_TARGET", ""},
    Row{Setting::CpuThreads, "WEFT_CPU_THREADS", "0"},
    Row{Setting::CpuWidth, "WEFT_CPU_WIDTH", "0"},
    Row{Setting::CpuTier, "WEFT_CPU_TIER", "0"},
    Row{Setting::CpuCodeFolder, "WEFT_CPU_CODE_FOLDER", ""},
    Row{Setting::Remote, "WEFT_REMOTE", ""},
    Row{Setting::RemoteKey, "WEFT_REMOTE_KEY", ""},
    Row{Setting::ConfigHome, "XDG_CONFIG_HOME", ""},
};

const Row &row(Setting setting) { return *std::ranges::find(table, setting, &Row::setting); }

std::optional<uint64_t> parse(std::string_view digits) {
  uint64_t value = 0;
  auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  if (error != std::errc() || end != digits.end()) return std::nullopt;
  return value;
}

} // namespace

std::string_view text(Setting setting) noexcept {
  const char *value = secure_getenv(row(setting).variable);
  return value && *value ? value : row(setting).fallback;
}

uint64_t number(Setting setting) {
  if (auto value = parse(text(setting))) return *value;
  log(fmt::format("{} is '{}', not a whole number; using {}", row(setting).variable, text(setting),
                  row(setting).fallback));
  return parse(row(setting).fallback).value_or(0);
}

bool isEnabled(Setting setting) noexcept { return text(setting) != "0"; }

} // namespace weft
