// Waiting without sleep, for waits that are shorter than a thread takes to wake.
#pragma once

#include "support/clock.h"
#include "support/processor/processor.h"

#include <mutex>
#include <thread>

namespace weft {

/// When other threads go first. Later is after 50 µs.
enum class Yielding { Later, AtOnce };

/// Asks until the condition holds, for about that long at most. Returns the time spent, which is less than
/// `nanoseconds` only if the condition held.
template <class Condition>
uint64_t pollUntil(uint64_t nanoseconds, Condition holds, Yielding yielding = Yielding::Later) {
  const uint64_t nanosecondsBeforeYielding = yielding == Yielding::Later ? 50'000 : 0;
  const uint64_t start = hostTime();
  uint64_t spent = 0;
  for (; spent < nanoseconds && !holds(); spent = hostTime() - start)
    spent < nanosecondsBeforeYielding ? processor::pause() : std::this_thread::yield();
  return spent;
}

/// Locks a mutex that is held only briefly. The pauses grow, since each attempt takes the cache line from the holder.
inline void relock(std::unique_lock<std::mutex> &lock) {
  constexpr int attempts = 32;
  for (int attempt = 1; attempt <= attempts; ++attempt) {
    if (lock.try_lock()) return;
    for (int pause = 0; pause < attempt; ++pause) processor::pause();
  }
  lock.lock();
}

inline std::unique_lock<std::mutex> lockBriefly(std::mutex &mutex) {
  std::unique_lock lock(mutex, std::defer_lock);
  relock(lock);
  return lock;
}

} // namespace weft
