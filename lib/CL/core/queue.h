#pragma once

#include "CL/core/event.h"
#include "CL/core/queue_faults.h"

namespace weft {

/// Turns the order of enqueueing into prerequisites.
class Queue final : public ContextObject {
public:
  static constexpr ObjectKind kind = ObjectKind::Queue;
  static constexpr cl_command_queue_properties supportedFlags =
      CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

  /// Only a device queue has `bytes`.
  Queue(Context &context, Device &device, cl_command_queue_properties flags,
        std::vector<cl_queue_properties> properties, uint32_t bytes = 0);

  Device &device() const { return device_; }
  driver::Stream &stream() const { return *stream_; }
  cl_command_queue_properties flags() const { return flags_; }
  const std::vector<cl_queue_properties> &properties() const { return properties_; }
  bool isInOrder() const { return !(flags_ & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE); }
  bool isProfiling() const { return flags_ & CL_QUEUE_PROFILING_ENABLE; }

  /// Only kernels enqueue on a device queue. The driver keeps its commands, so it is no more than a size and a number.
  bool isOnDevice() const { return argument_ != 0; }
  uint64_t argument() const { return argument_; }
  uint32_t bytes() const { return static_cast<uint32_t>(argument_); }
  void requireOnHost() const {
    require(!isOnDevice(), CL_INVALID_COMMAND_QUEUE, "only kernels can use a device queue");
  }

  /// The command follows `waits` and what the queue's order demands. A marker or barrier without `waits` follows all
  /// earlier commands. Those that have already failed count only as `QueueFaults` says, so the queue outlives a
  /// failure.
  Ref<Event> enqueue(cl_command_type type, Work &&work, Events &&waits, bool isBlocking = false);

  /// Earlier commands come before all later ones if the order changes. No other thread may be enqueueing.
  void setFlags(cl_command_queue_properties flags);

  void flush() { stream_->flush(); }
  /// Waits for all commands so far.
  void drain();
  /// The same, and then throws a fault that no call has reported yet.
  void finish();

  // See `QueueFaults`.
  void noteFault(const Error &fault, const Event &event, bool isInherited) noexcept;
  void markFaultSeen();
  std::optional<Error> markFaultReported(uint64_t position);

  /// A command calls this when it has ended.
  void forget(Event &event) noexcept;

private:
  /// Visits enough commands that all have ended when these have. Needs the lock.
  template <class Visit> void forEachOutstanding(Visit visit) const;

  Device &device_;
  const std::unique_ptr<driver::Stream> stream_;
  std::atomic<cl_command_queue_properties> flags_;
  const std::vector<cl_queue_properties> properties_;
  const uint64_t argument_;

  ForkSafeLock mutex_;
  /// Commands that have not ended. What they wait for keeps them alive, and they keep the queue alive.
  IntrusiveList<Event> pending_;
  Event *barrier_ = nullptr; ///< The pending command that all later ones follow.
  Event *summary_ = nullptr; ///< The last pending command that follows all earlier ones, and so can stand for them.
  QueueFaults faults_;
};

} // namespace weft
