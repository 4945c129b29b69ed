#pragma once

#include "CL/core/queue.h"

namespace weft {

using Queues = std::vector<Ref<Queue>>;

/// A command in a command buffer.
struct RecordedCommand {
  cl_command_type type = 0;
  size_t queue = 0;                 ///< Its position in the buffer's list.
  std::vector<uint32_t> waits;      ///< The positions of earlier commands, with those that the queue's order adds.
  std::shared_ptr<const Work> work; ///< Null for a launch that still lacks an argument.
};

/// The commands of a buffer as they were at one time, ready to be replayed. A pending replay keeps its plan.
class ReplayPlan : public std::enable_shared_from_this<ReplayPlan> {
public:
  /// `previous` is null, or the plan from before an update.
  ReplayPlan(std::vector<RecordedCommand> commands, const Queues &queues, const ReplayPlan *previous);

  /// The queues are on the same devices as those that it was planned for. The replay takes a place in each, and its
  /// event is in the first.
  Ref<Event> enqueue(const Queues &queues, Events waits) const;

private:
  Ref<Event> enqueueOneByOne(const Queues &queues, Events waits) const;

  const std::vector<RecordedCommand> commands_;
  std::vector<Use> uses_;                ///< Those of all commands in order, without repeats.
  std::unique_ptr<driver::Graph> graph_; ///< Null unless one device runs all commands by itself.
};

} // namespace weft
