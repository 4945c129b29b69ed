#include "devices/cpu/graph.h"

namespace weft::cpu {

Graph::Graph(std::span<const driver::Node> nodes) : starts_{0} {
  std::vector<std::vector<const driver::Command *>> levels;
  // For each node, the first level that may follow it.
  std::vector<size_t> ends;
  for (const auto &[command, waits] : nodes) {
    size_t level = 0;
    for (uint32_t earlier : waits) level = std::max(level, ends[earlier]);
    if (!std::holds_alternative<driver::Marker>(*command)) {
      if (level == levels.size()) levels.emplace_back();
      levels[level++].push_back(command);
    }
    ends.push_back(level);
  }
  jobs_.reserve(nodes.size());
  for (const auto &level : levels) {
    for (const driver::Command *command : level) jobs_.emplace_back(*command);
    starts_.push_back(jobs_.size());
  }
}

} // namespace weft::cpu
