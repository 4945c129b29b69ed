#include "devices/cpu/machine.h"

#include "support/arithmetic.h"
#include "support/system_files.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <thread>

namespace weft::cpu {
namespace {

uint64_t systemValue(int name) { return std::max(sysconf(name), 0L); }

void tighten(std::optional<uint64_t> &limit, uint64_t value) { limit = std::min(limit.value_or(value), value); }

} // namespace

uint32_t allowedProcessors() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(std::thread::hardware_concurrency(), 1U);
}

Quota readQuota(const std::filesystem::path &root, const std::filesystem::path &group) {
  Quota quota;
  for (auto level = group.relative_path();; level = level.parent_path()) {
    // A file without a limit holds the word "max", which fails to read as a number.
    if (uint64_t time = 0, period = 0; std::ifstream(root / level / "cpu.max") >> time >> period && time && period)
      tighten(quota.processors, divideUp(time, period));
    if (uint64_t bytes = 0; std::ifstream(root / level / "memory.max") >> bytes) tighten(quota.memoryBytes, bytes);
    if (level.empty()) return quota;
  }
}

Machine inspectMachine() {
  Quota quota = readQuota("/sys/fs/cgroup", systemField("/proc/self/cgroup", "0::", "::"));
  tighten(quota.processors, allowedProcessors());
  tighten(quota.memoryBytes, systemValue(_SC_PHYS_PAGES) * systemValue(_SC_PAGESIZE));
  return {.model = processor::identify(),
          .threads = static_cast<uint32_t>(*quota.processors),
          .memoryBytes = *quota.memoryBytes,
          .cacheLineBytes = static_cast<uint32_t>(systemValue(_SC_LEVEL1_DCACHE_LINESIZE))};
}

} // namespace weft::cpu
