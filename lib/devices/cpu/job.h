#pragma once

#include "devices/command.h"
#include "devices/cpu/workspace.h"

#include <atomic>
#include <optional>

namespace weft::cpu {

struct Code;

/// A command cut into units that threads can do in any order: work-groups, pieces of a copy or fill, or one call.
class Job {
public:
  /// The command must outlive the job's last call. `caller` is its place in a `Family`, if it has one.
  explicit Job(const driver::Command &command, void *caller = nullptr);

  uint64_t units() const { return units_; }

  /// How long one thread should take for all units. It saturates when nothing is known.
  uint64_t expectedNanoseconds() const;

  /// A unit may wait for an earlier one, so units must start in order.
  bool isOrdered() const;

  /// Several threads may call this at once. In checked mode, the one that sets `hasFault` throws, and the others stop.
  void run(Workspace &workspace, Interval units, std::atomic<bool> &hasFault) const;

  /// Follows the last unit, with the time that all threads spent, if that is known.
  void conclude(std::optional<uint64_t> nanoseconds) const;

private:
  void plan(const driver::Marker &) {}
  void plan(const driver::Replay &) {} ///< See `Stage`.
  void plan(const driver::Copy &copy) { planPieces(copy.target.region); }
  void plan(const driver::Fill &fill) { planPieces(fill.target.region); }
  void plan(const driver::Launch &launch);
  void plan(const driver::HostCall &call);
  void planPieces(const Region &target);
  void runKernel(Workspace &workspace, Interval groups) const;

  const driver::Command &command_;
  uint64_t units_ = 0;
  uint64_t expectedNanoseconds_ = 0; ///< Unless it is a launch.
  const Code *code_ = nullptr;       ///< Null unless the command is a launch.
  abi::Launch launch_{};
  /// Its share of its level's time in the last replay. Its kernel's other launches may do more or less for each item.
  alignas(std::atomic_ref<uint64_t>::required_alignment) mutable uint64_t measuredNanoseconds_ = 0;
};

} // namespace weft::cpu
