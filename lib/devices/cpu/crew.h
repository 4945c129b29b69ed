#pragma once

#include "devices/cpu/shares.h"
#include "support/intrusive_list.h"

namespace weft::cpu {

/// The threads that run one stage of a command, with its shares. They join and leave without a lock, and the last to
/// leave learns that it is. A crew is reused and never freed, so a thread may try to join it at any time.
class Crew : public IntrusiveList<Crew>::Link {
public:
  explicit Crew(uint32_t threads) : shares(threads) {}

  /// The last member of its previous stage must have left.
  void open(const Shares::Plan &plan) {
    shares.deal(plan);
    busyNanoseconds_.store(0, std::memory_order_relaxed);
    remaining_.store(whileOpen, std::memory_order_relaxed);
    door_.store(whileOpen, std::memory_order_release);
  }

  /// The number of threads that joined earlier, or nothing if it is closed.
  std::optional<uint32_t> join() {
    const uint64_t door = door_.fetch_add(1, std::memory_order_acquire);
    return door & whileOpen ? std::optional<uint32_t>(door - whileOpen) : std::nullopt;
  }

  // Only a member may call these.

  /// No unit is left to claim, so nobody else may join.
  void close() {
    if (const uint64_t door = door_.exchange(0, std::memory_order_relaxed); door & whileOpen) {
      const uint64_t members = door - whileOpen;
      remaining_.fetch_sub(whileOpen - members, std::memory_order_relaxed);
    }
  }

  bool isAlone() const { return remaining_.load(std::memory_order_relaxed) == 1; }

  /// The time that all members have worked, if it is closed and this was the last of them. Any other member may no
  /// longer touch the command.
  std::optional<uint64_t> leave(uint64_t busyNanoseconds) {
    busyNanoseconds_.fetch_add(busyNanoseconds, std::memory_order_relaxed);
    if (remaining_.fetch_sub(1, std::memory_order_acq_rel) != 1) return std::nullopt;
    return busyNanoseconds_.load(std::memory_order_relaxed);
  }

  Shares shares;

private:
  static constexpr uint64_t whileOpen = uint64_t{1} << 62;

  /// While it is open, `whileOpen` plus the threads that have joined.
  alignas(tuning::cacheLineBytes) std::atomic<uint64_t> door_ = 0;
  /// The members that have not left. Until it is closed, `whileOpen` stands for the number that have joined.
  std::atomic<uint64_t> remaining_ = 0;
  std::atomic<uint64_t> busyNanoseconds_ = 0;
};

} // namespace weft::cpu
