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

constexpr auto table = std::to_array<SettingRow>({
    {Setting::Devices, "WEFT_DEVICES", "cpu remote cuda vulkan",
     "Drivers, separated by spaces or commas: `cpu`, `cpu-discrete`, `cuda`, `level0`, `proxy`, `remote` and `vulkan`. "
     "Each name adds its driver's devices, so `cpu cpu` gives two."},
    {Setting::Log, "WEFT_LOG", "0", "`1` explains each error and each missing device on standard error."},
    {Setting::Check, "WEFT_CHECK", "0",
     "`1` checks kernels on the CPU for accesses out of bounds, reads of unwritten memory, barrier divergence and "
     "races on local memory."},
    {Setting::Trace, "WEFT_TRACE", "", "A JSON file that gets a timeline of builds, commands and transfers."},
    {Setting::Compiler, "WEFT_COMPILER", "", "The `weftc` program, in place of the one beside the library."},
    {Setting::CompileSeconds, "WEFT_COMPILE_SECONDS", "600",
     "The time that one compilation may take; `0` is no limit."},
    {Setting::CompileMegabytes, "WEFT_COMPILE_MB", "8192", "The memory that the compiler may take; `0` is no limit."},
    {Setting::CacheMegabytes, "WEFT_CACHE_MB", "1024", "The size of the kernel cache; `0` turns it off."},
    {Setting::CpuThreads, "WEFT_CPU_THREADS", "0",
     "Threads that run kernels on each CPU device, at most 1024. They are its compute units. `0` is one for each "
     "processor that the affinity mask and the cgroup v2 quota allow."},
    {Setting::CpuTarget, "WEFT_CPU_TARGET", "",
     "An LLVM CPU name to compile for in place of the host's, such as `x86-64-v3` or `neoverse-n1`. The host must have "
     "its "
     "instructions."},
    {Setting::CpuWidth, "WEFT_CPU_WIDTH", "0",
     "Work-items in a vector and, unless the kernel requires a size, in a sub-group: `4`, `8` or `16`. `1` turns the "
     "vectoriser off, and `0` follows the target."},
    {Setting::CpuTier, "WEFT_CPU_TIER", "0",
     "`0` compiles a kernel again once it is hot, and `1` never. `2` does so at its first launch, waits for that, and "
     "does not time it."},
    {Setting::CpuVariant, "WEFT_CPU_VARIANT", "modelled",
     "Overrides the cost model where a kernel allows it: `serial`, `lanes`, `other-axis`, `larger-tile`, "
     "`smaller-tile`, `other-barriers` or `interchanged`."},
    {Setting::CpuBfloat16, "WEFT_CPU_BFLOAT16", "fastest",
     "How products [multiply `bfloat16`](compiler.md#bfloat16): `dot` in pairs, `widened` as `float`, which keeps "
     "denormals, or `fastest` as suits the processor."},
    {Setting::CpuCodeFolder, "WEFT_CPU_CODE_FOLDER", "",
     "Keeps each kernel's machine code in this folder and loads it from there, for `perf` and `objdump`."},
    {Setting::Proxy, "WEFT_PROXY", "",
     "The drivers for `proxy`: `.icd` files or folders of them, separated by colons. Unset, they are those of "
     "`OCL_ICD_VENDORS`, or if that has only Weft, those in `/etc/OpenCL/vendors`."},
    {Setting::IcdVendors, "OCL_ICD_VENDORS", "", "The ICD loader's setting, which `proxy` follows too."},
    {Setting::Remote, "WEFT_REMOTE", "",
     "Servers, separated by commas, each as `host:port/device`. A host may be a list, as in `node[01-04]`. `auto` "
     "stands for the servers that announce themselves."},
    {Setting::RemoteFabric, "WEFT_REMOTE_FABRIC", "",
     "A provider of libfabric, such as `verbs`, that carries large transfers without encryption. The server must name "
     "it too."},
    {Setting::RemoteKey, "WEFT_REMOTE_KEY", "",
     "The file with their key, in place of the one under `XDG_CONFIG_HOME`."},
    {Setting::CacheHome, "XDG_CACHE_HOME", "", "The kernel cache is in `weft` under this folder."},
    {Setting::ConfigHome, "XDG_CONFIG_HOME", "", "The servers' key is `weft/key` under this folder."},
    {Setting::Home, "HOME", "", "Its `.cache` and `.config` stand in for those two folders."},
});

const SettingRow &row(Setting setting) { return *std::ranges::find(table, setting, &SettingRow::setting); }

std::optional<uint64_t> parse(std::string_view digits) {
  uint64_t value = 0;
  auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  if (error != std::errc() || end != digits.end()) return std::nullopt;
  return value;
}

/// Null if the variable is unset or empty.
const char *valueOf(Setting setting) {
  const char *value = secure_getenv(row(setting).variable);
  return value && *value ? value : nullptr;
}

} // namespace

std::span<const SettingRow> settingsTable() { return table; }

bool isSet(Setting setting) noexcept { return valueOf(setting); }

std::string_view text(Setting setting) noexcept {
  const char *value = valueOf(setting);
  return value ? value : row(setting).fallback;
}

uint64_t number(Setting setting) {
  if (auto value = parse(text(setting))) return *value;
  log(fmt::format("{} is '{}', not a whole number; using {}", row(setting).variable, text(setting),
                  row(setting).fallback));
  return parse(row(setting).fallback).value_or(0);
}

bool isEnabled(Setting setting) noexcept { return text(setting) != "0"; }

} // namespace weft
