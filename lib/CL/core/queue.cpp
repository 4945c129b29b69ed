#include "CL/core/queue.h"

namespace weft {
namespace {

std::atomic<uint64_t> deviceQueueCount = 0;

} // namespace

Queue::Queue(Context &context, Device &device, cl_command_queue_properties flags,
             std::vector<cl_queue_properties> properties, uint32_t bytes)
    : ContextObject(kind, context), device_(device), stream_(context.driverOf(device).createStream()), flags_(flags),
      properties_(std::move(properties)),
      argument_(flags & CL_QUEUE_ON_DEVICE ? ++deviceQueueCount << abi::queueNumberShift | bytes : 0) {}

template <class Visit> void Queue::forEachOutstanding(Visit visit) const {
  Event *event = isInOrder() ? pending_.last() : summary_;
  for (event = event ? event : pending_.first(); event; event = pending_.after(*event))
    if (!event->hasEnded()) visit(*event);
}

Ref<Event> Queue::enqueue(cl_command_type type, Work &&work, Events &&waits, bool isBlocking) {
  using Reach = QueueFaults::Reach;
  requireOnHost();
  bool followsAll = (type == CL_COMMAND_MARKER || type == CL_COMMAND_BARRIER) && waits.empty();
  Ref<Event> event = makeRef<Event>(*this, type, std::move(work), std::move(waits));
  {
    std::lock_guard lock(mutex_);
    if (followsAll)
      forEachOutstanding([&](Event &earlier) { event->addPrerequisite(earlier); });
    else if (barrier_ && !barrier_->hasEnded())
      event->addPrerequisite(*barrier_);
    const Reach needed = isBlocking ? Reach::Blocking : followsAll ? Reach::Markers : Reach::All;
    event->takePlace(faults_.nextPosition(), faults_.inheritedBy(needed));
    if (followsAll) summary_ = event.get();
    if (isInOrder() || type == CL_COMMAND_BARRIER) barrier_ = event.get();
    pending_.append(*event);
  }
  event->start();
  return event;
}

void Queue::setFlags(cl_command_queue_properties flags) {
  if ((flags ^ flags_) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) enqueue(CL_COMMAND_BARRIER, {}, {});
  flags_ = flags;
}

void Queue::drain() {
  Events outstanding;
  {
    std::lock_guard lock(mutex_);
    forEachOutstanding([&](Event &event) { outstanding.append(event); });
  }
  for (const Ref<Event> &event : outstanding) event->wait();
}

void Queue::finish() {
  drain();
  if (std::optional<Error> fault = markFaultReported(UINT64_MAX)) throw asResultOfCall(*fault);
}

void Queue::noteFault(const Error &fault, const Event &event, bool isInherited) noexcept {
  bool precedesAll = isInOrder() || event.type() == CL_COMMAND_BARRIER;
  std::lock_guard lock(mutex_);
  faults_.note(fault, event.position(), isInherited,
               precedesAll ? QueueFaults::Reach::All : QueueFaults::Reach::Markers);
}

void Queue::markFaultSeen() {
  std::lock_guard lock(mutex_);
  faults_.markSeen();
}

std::optional<Error> Queue::markFaultReported(uint64_t position) {
  std::lock_guard lock(mutex_);
  return faults_.markReported(position);
}

void Queue::forget(Event &event) noexcept {
  std::lock_guard lock(mutex_);
  if (pending_.contains(event)) pending_.remove(event);
  if (barrier_ == &event) barrier_ = nullptr;
  if (summary_ == &event) summary_ = nullptr;
}

} // namespace weft
