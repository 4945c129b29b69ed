// Shadow memory for checked mode: which bytes of a buffer, an image or a shared block have been written.
//
// Kernels, copies and fills record their writes exactly. The host's writes through a pointer cannot be seen. So new
// memory is also filled with a pattern, and a byte counts as unwritten only while it still holds that pattern.
#pragma once

#include "support/host_memory.h"
#include "support/region.h"

#include <atomic>

namespace weft::driver {

/// The state of each byte of one allocation. Intervals are addresses, and what lies outside is ignored. Any thread may
/// call any method.
class Shadow {
public:
  explicit Shadow(Interval bytes);

  /// The shadow of the allocation at an address, or null, and the addresses around it that have the same answer.
  struct Found {
    Interval bytes;
    std::shared_ptr<Shadow> shadow;
  };
  static Found at(uint64_t address);
  /// Whether any allocation of the process has a shadow.
  static bool isInUse() { return count_.load(std::memory_order_relaxed) != 0; }

  void markWritten(Interval bytes);
  /// The host may write the bytes from now on.
  void markExposed(Interval bytes);
  /// The bytes have been copied from the address `source`, which lies in `from`.
  void markCopied(Interval bytes, const Shadow &from, uint64_t source);

  /// True if nothing has written any of the bytes. In doubt it is false.
  bool isUnwritten(Interval bytes) const;
  /// True if the whole allocation has been written.
  bool isComplete();

private:
  friend class ShadowedMemory;

  enum class State : uint8_t { Unwritten, Exposed, Written };

  std::atomic_ref<State> stateAt(uint64_t address) const;
  Interval clipped(Interval bytes) const;

  static inline constinit std::atomic<size_t> count_;

  const Interval bytes_;
  const HostMemory states_;
  std::atomic<uint64_t> writtenUpTo_; ///< All bytes before this address are written.
};

/// Gives a new allocation a shadow, until it is destroyed. It overwrites the allocation.
class ShadowedMemory {
public:
  ShadowedMemory(uint64_t address, uint64_t size);
  ShadowedMemory(const ShadowedMemory &) = delete;
  ~ShadowedMemory();

private:
  const uint64_t address_;
};

/// `Shadow::markExposed`, if the bytes have a shadow.
void exposeToHost(Interval bytes);

} // namespace weft::driver
