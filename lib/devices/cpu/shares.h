#pragma once

#include "devices/cpu/tuning.h"
#include "support/region.h"

#include <atomic>
#include <optional>
#include <vector>

namespace weft::cpu {

/// Work stealing among the units of a job. Each thread has a contiguous range, its share. That is the same from launch
/// to launch, so its data is still in that core's cache. A thread that has finished its own share steals from others.
class Shares {
public:
  struct Plan {
    uint64_t units = 0;
    uint32_t shares = 1;
    uint64_t shortestRun = 1;
    uint64_t longestRun = overflowed;
  };

  /// One thread's way through the shares, starting with its own.
  struct Cursor {
    uint32_t thread;
    uint64_t longestRun = overflowed; ///< A limit of its own, beside the plan's.
    uint32_t emptied = 0;
  };

  explicit Shares(uint32_t capacity) : shares_(capacity) {}

  /// Divides the units into shares. No thread may be claiming.
  void deal(const Plan &plan);

  /// The next run of units, or none if all are claimed. Several threads may call this at once.
  std::optional<Interval> claim(Cursor &cursor);

private:
  struct alignas(tuning::cacheLineBytes) Share {
    std::atomic<uint64_t> next;
    uint64_t end;
  };

  std::vector<Share> shares_;
  Plan plan_;
};

} // namespace weft::cpu
