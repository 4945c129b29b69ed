#pragma once

#include "devices/cpu/family.h"
#include "devices/cpu/graph.h"

namespace weft::cpu {

/// The part of a command that threads share next, with the methods of a `Job`. Most commands have one stage. In a
/// replay, each level that is worth several threads is a stage, and so is each run of levels between those: one thread
/// then goes through their jobs with no lock and no waiting. Each round of a `Family` is a stage too.
class Stage {
public:
  explicit Stage(const driver::Command &command);
  Stage(const Stage &) = delete;

  uint64_t units() const { return units_; }
  uint64_t expectedNanoseconds() const { return expectedNanoseconds_; }
  bool isWorthWaking() const;
  bool isOrdered() const { return std::ranges::any_of(jobs_, &Job::isOrdered); }
  void run(Workspace &workspace, Interval units);
  void conclude(uint64_t nanoseconds) const;

  /// Becomes the next stage, if there is one. Throws if a child kernel has failed.
  bool advance();

private:
  void share(std::span<const Job> jobs);

  const std::unique_ptr<Family> family_;
  const Job only_;
  const Graph *graph_ = nullptr;
  size_t nextLevel_ = 0;
  std::atomic<bool> hasFault_ = false;

  std::span<const Job> jobs_;
  SmallVector<uint64_t, 4> ends_; ///< Of the units of each job, unless it is serial.
  bool isSerial_ = false;
  uint64_t units_ = 0;
  uint64_t expectedNanoseconds_ = 0;
};

} // namespace weft::cpu
