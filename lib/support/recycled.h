#pragma once

#include "support/fork.h"

#include <cstddef>
#include <mutex>
#include <new>
#include <utility>

namespace weft {

/// A base that keeps the memory of deleted `T`s for the next ones, so that a stream of commands allocates nothing.
template <class T> class Recycled {
public:
  static void *operator new(size_t size) {
    if (std::lock_guard lock(mutex_); spare_) {
      --spareCount_;
      return std::exchange(spare_, spare_->next);
    }
    return ::operator new(size);
  }

  static void operator delete(void *memory) {
    if (std::lock_guard lock(mutex_); spareCount_ < spareLimit) {
      ++spareCount_;
      spare_ = ::new (memory) Spare{spare_};
      return;
    }
    ::operator delete(memory);
  }

private:
  friend T;
  Recycled() = default;

  struct Spare {
    Spare *next;
  };

  /// Covers a deep queue, and bounds what an idle process keeps to a few megabytes.
  static constexpr size_t spareLimit = 4096;

  static inline ForkSafeLock &mutex_ = *new ForkSafeLock;
  static inline Spare *spare_ = nullptr;
  static inline size_t spareCount_ = 0;
};

} // namespace weft
