#include "devices/cpu/stage.h"

#include "devices/cpu/tuning.h"
#include "support/clock.h"

namespace weft::cpu {

Stage::Stage(const driver::Command &command)
    : family_(Family::isNeededBy(command) ? std::make_unique<Family>(std::get<driver::Launch>(command)) : nullptr),
      only_(command, family_ ? family_->rootCaller() : nullptr) {
  share({&only_, 1});
  if (const auto *replay = std::get_if<driver::Replay>(&command)) {
    graph_ = static_cast<const Graph *>(replay->graph);
    advance();
  }
}

bool Stage::isWorthWaking() const { return expectedNanoseconds_ >= tuning::wakeWorthyNanoseconds; }

void Stage::share(std::span<const Job> jobs) {
  jobs_ = jobs;
  isSerial_ = false;
  units_ = expectedNanoseconds_ = 0;
  ends_.clear();
  for (const Job &job : jobs) {
    ends_.append(units_ = saturatingAdd(units_, job.units()));
    expectedNanoseconds_ = saturatingAdd(expectedNanoseconds_, job.expectedNanoseconds());
  }
}

bool Stage::advance() {
  if (family_) {
    share(family_->nextRound());
    require(units_ != overflowed, CL_OUT_OF_RESOURCES,
            "the child kernels that are ready have 2^64 work-groups or more");
    return !jobs_.empty();
  }
  if (!graph_ || nextLevel_ == graph_->levels()) return false;
  const size_t first = nextLevel_;
  uint64_t serialNanoseconds = 0;
  for (; nextLevel_ < graph_->levels(); ++nextLevel_) {
    share(graph_->jobs({nextLevel_, nextLevel_ + 1}));
    if (units_ > 1 && isWorthWaking()) break;
    serialNanoseconds = saturatingAdd(serialNanoseconds, expectedNanoseconds_);
  }
  if (nextLevel_ == first) {
    ++nextLevel_;
  } else {
    jobs_ = graph_->jobs({first, nextLevel_});
    isSerial_ = true;
    units_ = 1;
    expectedNanoseconds_ = serialNanoseconds;
  }
  return true;
}

void Stage::run(Workspace &workspace, Interval units) {
  if (isSerial_) {
    uint64_t now = hostTime();
    for (const Job &job : jobs_) {
      job.run(workspace, {0, job.units()}, hasFault_);
      uint64_t start = std::exchange(now, hostTime());
      job.conclude(now - start);
    }
    return;
  }
  for (size_t index = std::ranges::upper_bound(ends_, units.begin) - ends_.begin(); units.begin < units.end; ++index) {
    const uint64_t first = ends_[index] - jobs_[index].units(), end = std::min(units.end, ends_[index]);
    if (units.begin < end) jobs_[index].run(workspace, {units.begin - first, end - first}, hasFault_);
    units.begin = end;
  }
}

void Stage::conclude(uint64_t nanoseconds) const {
  if (isSerial_) return;
  // The children of a round differ too much for a share of its time to mean anything.
  const bool areChildren = family_ && jobs_.data() != &only_;
  for (const Job &job : jobs_) job.conclude(areChildren ? std::nullopt : std::optional(nanoseconds / jobs_.size()));
}

} // namespace weft::cpu
