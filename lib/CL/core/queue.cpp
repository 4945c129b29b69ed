#include "CL/core/queue.h"

namespace weft {

Queue::Queue(Context &context, Device &device, cl_command_queue_properties flags,
             std::vector<cl_queue_properties> properties)
    : ContextObject(kind, context), device_(device), stream_(device.driver().createStream()), flags_(flags),
      properties_(std::move(properties)) {}

template <class Visit> void Queue::forEachOutstanding(Visit visit) const {
  for (Event *event = isInOrder() ? pending_.last() : pending_.first(); event; event = pending_.after(*event))
    if (!event->hasEnded()) visit(*event);
}

Ref<Event> Queue::enqueue(cl_command_type type, Work &&work, Events &&waits) {
  bool followsAll = (type == CL_COMMAND_MARKER || type == CL_COMMAND_BARRIER) && waits.empty();
  Ref<Event> event = makeRef<Event>(*this, type, std::move(work), std::move(waits));
  {
    std::lock_guard lock(mutex_);
    if (followsAll)
      forEachOutstanding([&](Event &earlier) { event->addPrerequisite(earlier); });
    else if (barrier_ && !barrier_->hasEnded())
      event->addPrerequisite(*barrier_);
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

void Queue::finish() {
  Events outstanding;
  {
    std::lock_guard lock(mutex_);
    forEachOutstanding([&](Event &event) { outstanding.append(event); });
  }
  for (const Ref<Event> &event : outstanding) event->wait();
}

void Queue::forget(Event &event) noexcept {
  std::lock_guard lock(mutex_);
  if (pending_.contains(event)) pending_.remove(event);
  if (barrier_ == &event) barrier_ = nullptr;
}

} // namespace weft
