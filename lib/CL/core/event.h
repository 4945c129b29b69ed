#pragma once

#include "CL/core/callback_thread.h"
#include "CL/core/content_size.h"
#include "support/intrusive_list.h"
#include "support/recycled.h"
#include "support/trace.h"

namespace weft {

class Queue;

/// A command on its way through a device, or a user event.
///
/// A command stays here until each prerequisite has ended or has been submitted to the same device; those of the second
/// kind go to the driver as fences. If a prerequisite fails, the command fails once all the others have ended.
class Event final : public ContextObject,
                    public IntrusiveList<Event>::Link,
                    public Recycled<Event>,
                    private driver::Observer {
public:
  static constexpr ObjectKind kind = ObjectKind::Event;

  struct Times {
    uint64_t queued = 0, submitted = 0, started = 0, ended = 0;
  };

  /// Commands that may be able to move on. They do so when the batch is destroyed, in a loop, because a chain of them
  /// may be far longer than the stack is deep.
  class Batch {
  public:
    Batch() = default;
    Batch(const Batch &) = delete;
    ~Batch();
    void add(const Ref<Event> &event) noexcept;

  private:
    friend Event;
    /// Moves the commands to `other`.
    void passTo(Batch &other) noexcept;

    Event *first_ = nullptr;
    Event *last_ = nullptr;
  };

  /// A user event.
  explicit Event(Context &context);
  /// A command on a queue's stream. Whoever makes it calls `start`.
  Event(Queue &queue, cl_command_type type, Work &&work, Events &&prerequisites);
  /// A copy that the runtime needs for itself. A `Batch` starts it.
  Event(Context &context, Device &device, const driver::Copy &copy, Events &&prerequisites);
  ~Event() override;

  // Only before `start`.
  void addPrerequisite(Event &earlier) { prerequisites_.append(earlier); }
  /// Unless `fault` is null, the command fails because of it.
  void takePlace(uint64_t position, const Error *fault) noexcept {
    position_ = position;
    if (fault) inheritFailure(fault);
  }
  void start() noexcept;

  Queue *queue() const { return queue_.get(); }
  cl_command_type type() const { return type_; }
  /// Among the commands of its queue, from 1. Zero for a part of a replay.
  uint64_t position() const { return position_; }
  /// What had not ended at a fork is the parent's, and has failed for the child.
  cl_int status() const {
    cl_int status = status_.load(std::memory_order_acquire);
    return status > CL_COMPLETE && forks_ != forkCount() ? CL_OUT_OF_RESOURCES : status;
  }
  bool hasEnded() const { return status() <= CL_COMPLETE; }
  /// `status`, on its way to the application.
  cl_int revealStatus();
  /// Null unless the command has failed because of a device. See `QueueFaults`.
  const Error *fault() const { return status_.load(std::memory_order_acquire) < 0 && fault_ ? &*fault_ : nullptr; }
  /// For a call that returns an error because this event has failed. Gives its `fault`.
  const Error *markReported();
  /// True if the queue was profiling when it took the command.
  bool isProfiled() const { return isProfiled_; }
  /// Meaningful once a profiled command is complete.
  Times times() const;
  /// For the last event of a replay, before the application has it: the times up to the start are those of the first.
  void countFrom(Event &first) { first_ = first; }

  /// Ends a user event. False if it has ended before. Only one that the application never sees may have a fault.
  bool setUserStatus(cl_int status, const Error *fault = nullptr);

  /// Calls back once `status` is reached or passed, with that status or with the error that the command ended in.
  void addCallback(cl_int status, std::function<void(cl_int)> callback);

  /// Returns the final status.
  cl_int wait();
  /// Lends the calling thread to the device, for about that long at most.
  void assistFor(uint64_t nanoseconds);

private:
  bool isTimed() const override { return isProfiled_ || isTracing; }
  bool isAwaited() const override { return work_.isAwaited; }
  void started() noexcept override;
  void warn(const char *message) noexcept override { report(&context(), message); }
  void finished(const driver::Completion &completion) noexcept override;

  /// What a command does next, each time that no prerequisite holds it back.
  enum class Step : uint8_t { Begin, FetchContentSizes, ApplyContentSizes, Submit };

  void advance(Batch &unblocked) noexcept;
  bool isHeldBack();
  /// `fault` is null if the cause is a user event.
  void inheritFailure(const Error *fault) noexcept;
  void prepare();
  void submit(Batch &unblocked);
  void end(const std::optional<Error> &error, Batch &unblocked) noexcept;
  /// Needs the lock.
  void setStatus(cl_int status) noexcept;

  const Ref<Queue> queue_;
  Device *const device_ = nullptr;
  const std::shared_ptr<DeviceInstance> streamOwner_; ///< Of a transfer, which has no queue.
  driver::Stream *const stream_ = nullptr;
  const cl_command_type type_;
  const uint32_t forks_ = forkCount();
  const bool isProfiled_ = false;
  uint64_t position_ = 0;
  Times times_;
  Ref<Event> first_;
  Work work_;

  // Only the thread that is advancing the command uses these, and then the one that ends it.
  Events prerequisites_;
  size_t clearedPrerequisites_ = 0;
  Step step_ = Step::Begin;
  ContentSizes contentSizes_;
  std::optional<Error> failure_;
  std::optional<Error> fault_; ///< Any thread may read it once the command has ended.
  Event *nextInBatch_ = nullptr;

  std::mutex mutex_;
  std::condition_variable ended_;
  std::atomic<cl_int> status_;
  Ref<driver::Fence> fence_; ///< Set once, when the command has been submitted.
  Batch heldBack_;           ///< Commands that look again when this one is submitted or ends.
  std::array<CallbackThread::Calls, CL_SUBMITTED + 1> callbacks_; ///< By the status that they wait for.
};

} // namespace weft
