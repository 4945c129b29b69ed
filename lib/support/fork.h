// A forked child has the library's memory and none of its threads.
#pragma once

#include "support/intrusive_list.h"
#include "support/spin_lock.h"

#include <atomic>
#include <memory>

namespace weft {

namespace detail {
inline constinit std::atomic<uint32_t> forks;
}

/// The forks between the process that loaded the library and this one.
inline uint32_t forkCount() { return detail::forks.load(std::memory_order_relaxed); }

/// A lock that no thread holds in a forked child. Its holder must not wait for another of its kind, nor make one.
class ForkSafeLock : public SpinLock, public IntrusiveList<ForkSafeLock>::Link {
public:
  ForkSafeLock();
  ForkSafeLock(const ForkSafeLock &) = delete;
  ~ForkSafeLock();
};

/// A `T` that each process makes for itself when it first needs it. An inherited one is never touched, since its locks
/// may be held for ever.
template <class T> class PerProcess {
public:
  ~PerProcess() {
    if (find()) delete current_.load();
  }

  /// Null if this process has none yet.
  T *find() const {
    Entry *entry = current_.load(std::memory_order_acquire);
    return entry && entry->forks == forkCount() ? &entry->value : nullptr;
  }

  /// If two threads make one at once, the second is destroyed.
  template <class... Arguments> T &get(const Arguments &...arguments) {
    Entry *entry = current_.load(std::memory_order_acquire);
    if (entry && entry->forks == forkCount()) return entry->value;
    std::unique_ptr<Entry> fresh(new Entry{forkCount(), entry, T(arguments...)});
    return (current_.compare_exchange_strong(entry, fresh.get()) ? fresh.release() : entry)->value;
  }

private:
  struct Entry {
    uint32_t forks;
    const Entry *inherited; ///< Stays reachable, for the sake of the application's leak checker.
    T value;
  };

  std::atomic<Entry *> current_ = nullptr;
};

} // namespace weft
