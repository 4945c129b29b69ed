#pragma once

#include "devices/abilities.h"
#include "devices/cpu/job.h"

namespace weft::cpu {

/// Jobs in levels. Those of a level wait only for those of earlier levels.
class Graph final : public driver::Graph {
public:
  explicit Graph(std::span<const driver::Node> nodes);

  size_t levels() const { return starts_.size() - 1; }
  std::span<const Job> jobs(Interval levels) const {
    return {jobs_.data() + starts_[levels.begin], jobs_.data() + starts_[levels.end]};
  }

private:
  std::vector<Job> jobs_;
  std::vector<size_t> starts_; ///< Of each level among the jobs, and their end.
};

} // namespace weft::cpu
