#include "devices/cpu/shares.h"

#include "devices/cpu/tuning.h"

#include <algorithm>

namespace weft::cpu {

void Shares::deal(const Plan &plan) {
  plan_ = plan;
  uint64_t start = 0;
  for (uint32_t index = 0; index < plan.shares; ++index) {
    shares_[index].next.store(start, std::memory_order_relaxed);
    start += (plan.units - start) / (plan.shares - index);
    shares_[index].end = start;
  }
}

std::optional<Interval> Shares::claim(Cursor &cursor) {
  for (; cursor.emptied < plan_.shares; ++cursor.emptied) {
    Share &share = shares_[(cursor.thread + cursor.emptied) % plan_.shares];
    for (uint64_t next = share.next.load(std::memory_order_relaxed); next < share.end;) {
      uint64_t left = share.end - next;
      uint64_t run = std::clamp(left / tuning::claimDivisor, plan_.shortestRun, plan_.longestRun);
      uint64_t end = next + std::min({run, left, cursor.longestRun});
      if (share.next.compare_exchange_weak(next, end, std::memory_order_relaxed)) return Interval{next, end};
    }
  }
  return std::nullopt;
}

} // namespace weft::cpu
