#pragma once

#include <chrono>
#include <cstdint>

namespace weft {

/// The clock of all profiling and timer queries, in nanoseconds.
inline uint64_t hostTime() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

inline constexpr uint64_t hostTimeResolution = 1;

} // namespace weft
