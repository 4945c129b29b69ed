#include "CL/core/replay_plan.h"

#include <CL/cl_ext_weft.h>

#include <set>

namespace weft {
namespace {

constexpr cl_command_type replayType = CL_COMMAND_COMMAND_BUFFER_KHR;

Events only(Ref<Event> event) {
  Events events;
  events.append(std::move(event));
  return events;
}

} // namespace

ReplayPlan::ReplayPlan(std::vector<RecordedCommand> commands, const Queues &queues, const ReplayPlan *previous)
    : commands_(std::move(commands)) {
  Device &device = queues.front()->device();
  if (std::ranges::any_of(queues, [&](const Ref<Queue> &queue) { return &queue->device() != &device; })) return;
  std::vector<driver::Node> nodes;
  std::set<std::tuple<MemoryObject *, uint64_t, uint64_t, Access>> seen;
  for (const RecordedCommand &command : commands_) {
    nodes.push_back({&command.work->command, command.waits});
    for (const Use &use : command.work->uses)
      if (seen.emplace(use.memory.get(), use.bytes.begin, use.bytes.end, use.access).second) uses_.push_back(use);
  }
  if (auto *planning = driver::ability<driver::Planning>(queues.front()->context().driverOf(device)))
    graph_ = planning->plan(nodes, previous ? previous->graph_.get() : nullptr);
}

Ref<Event> ReplayPlan::enqueue(const Queues &queues, Events waits) const {
  auto others = std::span(queues).subspan(1);
  for (const Ref<Queue> &queue : others) waits.append(queue->enqueue(replayType, {}, {}));
  // A content size can change between two commands.
  bool isFixed = graph_ && std::ranges::none_of(uses_, [](const Use &use) { return bool(use.memory->contentSize()); });
  Ref<Event> event = isFixed ? queues.front()->enqueue(replayType,
                                                       {.command = driver::Replay{graph_.get()},
                                                        .uses = decltype(Work::uses)(uses_),
                                                        .state = shared_from_this()},
                                                       std::move(waits))
                             : enqueueOneByOne(queues, std::move(waits));
  for (const Ref<Queue> &queue : others) queue->enqueue(replayType, {}, only(event));
  return event;
}

/// The commands run between two markers, and have no place of their own in a queue's order.
Ref<Event> ReplayPlan::enqueueOneByOne(const Queues &queues, Events waits) const {
  Ref<Event> first = queues.front()->enqueue(replayType, {}, std::move(waits));
  std::vector<Ref<Event>> events;
  events.reserve(commands_.size());
  Events all = only(first);
  for (const RecordedCommand &command : commands_) {
    Events prerequisites = only(first);
    for (uint32_t earlier : command.waits) prerequisites.append(events[earlier]);
    events.push_back(
        makeRef<Event>(*queues[command.queue], command.type, Work(*command.work), std::move(prerequisites)));
    all.append(events.back());
  }
  for (const Ref<Event> &event : events) event->start();
  Ref<Event> last = queues.front()->enqueue(replayType, {}, std::move(all));
  last->countFrom(*first);
  return last;
}

} // namespace weft
