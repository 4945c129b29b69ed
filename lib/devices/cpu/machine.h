#pragma once

#include "support/processor/processor.h"

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace weft::cpu {

/// The processor and memory that this process may use.
struct Machine {
  processor::Model model;
  uint32_t threads = 1;
  uint64_t memoryBytes = 0;
  uint32_t cacheLineBytes = 0;
};

Machine inspectMachine();
/// Those that the calling thread may run on, whatever its quota.
uint32_t allowedProcessors();

struct Quota {
  std::optional<uint64_t> processors; ///< Rounded up.
  std::optional<uint64_t> memoryBytes;
};

/// The tightest limits on the control group `group` and those above it, in a version 2 hierarchy mounted at `root`.
Quota readQuota(const std::filesystem::path &root, const std::filesystem::path &group);

} // namespace weft::cpu
