#include "CL/core/command_buffer.h"

#include <CL/cl_ext_weft.h>

namespace weft {

CommandBuffer::CommandBuffer(Queues queues, Options options)
    : ContextObject(kind, queues.front()->context()), queues_(std::move(queues)), options_(std::move(options)),
      predecessors_(queues_.size()) {}

CommandBuffer::State CommandBuffer::state() const {
  std::lock_guard lock(mutex_);
  return plan_ ? State::Executable : isFinalized_ ? State::LacksArguments : State::Recording;
}

void CommandBuffer::append(Entry entry) {
  if (entry.dispatch) entry.handle = makeRef<MutableCommand>(*this, entries_.size());
  entries_.push_back(std::move(entry));
}

uint32_t CommandBuffer::record(Entry entry) {
  std::lock_guard lock(mutex_);
  require(!isFinalized_, CL_INVALID_OPERATION, "the command buffer has been finalized");
  const uint32_t position = entries_.size();
  for (uint32_t point : entry.waits)
    require(point < position, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, "a sync point is not one of the command buffer's");
  const size_t queue = entry.queue;
  const bool isBarrier = entry.type == CL_COMMAND_BARRIER, followsAll = isBarrier && entry.waits.empty();
  if (followsAll)
    for (uint32_t earlier = lastFullBarrier_; earlier < position; ++earlier) entry.waits.push_back(earlier);
  else
    std::ranges::copy(predecessors_[queue], std::back_inserter(entry.waits));
  append(std::move(entry));

  if (isBarrier || queues_[queue]->isInOrder()) predecessors_[queue] = {position};
  if (followsAll) lastFullBarrier_ = position;
  return position;
}

std::shared_ptr<const ReplayPlan> CommandBuffer::plan(const Changes &changes) const {
  std::vector<RecordedCommand> commands(entries_.begin(), entries_.end());
  for (const auto &[position, entry] : changes) commands[position].work = entry.work;
  if (std::ranges::count(commands, nullptr, &RecordedCommand::work)) return nullptr;
  return std::make_shared<ReplayPlan>(std::move(commands), queues_, plan_.get());
}

void CommandBuffer::finalize() {
  std::lock_guard lock(mutex_);
  require(!isFinalized_, CL_INVALID_OPERATION, "the command buffer has been finalized");
  plan_ = plan({});
  isFinalized_ = true;
}

CommandBuffer::Entry CommandBuffer::at(uint32_t position) const {
  std::lock_guard lock(mutex_);
  return entries_[position];
}

void CommandBuffer::update(Changes changes) {
  // What is replaced goes after the lock is released, since a buffer's end calls the application.
  std::shared_ptr<const ReplayPlan> other;
  std::lock_guard lock(mutex_);
  other = plan(changes);
  plan_.swap(other);
  for (auto &[position, entry] : changes) std::swap(entries_[position], entry);
}

void CommandBuffer::copyTo(CommandBuffer &copy, std::span<const size_t> places,
                           const std::function<void(Entry &)> &move) const {
  std::unique_lock lock(mutex_);
  std::vector<Entry> entries = entries_;
  for (size_t queue = 0; queue < places.size(); ++queue)
    std::ranges::copy(predecessors_[queue], std::back_inserter(copy.predecessors_[places[queue]]));
  copy.lastFullBarrier_ = lastFullBarrier_;
  bool isFinalized = isFinalized_;
  lock.unlock();
  for (Entry &entry : entries) {
    entry.queue = places[entry.queue];
    move(entry);
    copy.append(std::move(entry));
  }
  if (isFinalized) copy.finalize();
}

Ref<Event> CommandBuffer::enqueue(const Queues &queues, Events waits) const {
  std::unique_lock lock(mutex_);
  require(isFinalized_, CL_INVALID_OPERATION, "the command buffer has not been finalized");
  require(bool(plan_), CL_INVALID_OPERATION, "a kernel in the command buffer still lacks an argument");
  std::shared_ptr<const ReplayPlan> plan = plan_;
  lock.unlock();
  return plan->enqueue(queues, std::move(waits));
}

} // namespace weft
