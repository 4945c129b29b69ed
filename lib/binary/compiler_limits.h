// What one compilation may take. These functions are for weftc's process: past a limit it says so and ends.
#pragma once

#include <cstdint>

namespace weft {

/// Of a program's source, and of each header.
inline constexpr uint64_t maxSourceBytes = uint64_t{64} << 20;

/// What weftc has then printed is the whole reason.
inline constexpr int limitExitStatus = 75;

/// Limits the heap as the settings say, and the calling thread's stack, which must be the main thread's.
void limitCompilerMemory();

/// Limits the time until it is destroyed.
class CompileTimer {
public:
  CompileTimer();
  CompileTimer(const CompileTimer &) = delete;
  ~CompileTimer();
};

} // namespace weft
