#pragma once

#include "support/processor/processor.h"

#include <atomic>
#include <thread>

namespace weft {

/// For a few instructions that every command goes through. Unlocking is a plain store, where a mutex needs a second
/// atomic operation.
class SpinLock {
public:
  void lock() noexcept {
    while (isHeld_.exchange(true, std::memory_order_acquire)) waitUntilFree();
  }
  void unlock() noexcept { isHeld_.store(false, std::memory_order_release); }

private:
  /// Sleeps if it takes long, since the holder may have lost its core, perhaps to this very thread.
  [[gnu::noinline]] void waitUntilFree() const noexcept {
    for (int attempts = 0; isHeld_.load(std::memory_order_relaxed); ++attempts)
      attempts < 200 ? processor::pause() : std::this_thread::sleep_for(std::chrono::microseconds(20));
  }

  std::atomic<bool> isHeld_ = false;
};

} // namespace weft
