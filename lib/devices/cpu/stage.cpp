#include "devices/cpu/stage.h"

#include "devices/cpu/tuning.h"
#include "support/clock.h"

namespace weft::cpu {

Stage::Stage(const driver::Command &command) : only_(command) {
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
  for (const Job &job : jobs) {
    units_ += job.units();
    expectedNanoseconds_ = saturatingAdd(expectedNanoseconds_, job.expectedNanoseconds());
  }
}

bool Stage::advance() {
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
  uint64_t first = 0;
  for (const Job &job : jobs_) {
    Interval own{first, first + job.units()};
    if (own.overlaps(units))
      job.run(workspace, {std::max(units.begin, first) - first, std::min(units.end, own.end) - first}, hasFault_);
    if (own.end >= units.end) break;
    first = own.end;
  }
}

void Stage::conclude(uint64_t nanoseconds) const {
  if (!isSerial_)
    for (const Job &job : jobs_) job.conclude(nanoseconds / jobs_.size());
}

} // namespace weft::cpu
