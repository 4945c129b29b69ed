#include "CL/core/event.h"

#include "CL/core/queue.h"
#include "CL/core/trace_command.h"
#include "support/clock.h"
#include "support/current_error.h"

namespace weft {

void Event::Batch::add(const Ref<Event> &event) noexcept {
  event->addReference();
  (first_ ? last_->nextInBatch_ : first_) = event.get();
  last_ = event.get();
}

void Event::Batch::passTo(Batch &other) noexcept {
  if (!first_) return;
  (other.first_ ? other.last_->nextInBatch_ : other.first_) = std::exchange(first_, nullptr);
  other.last_ = last_;
}

Event::Batch::~Batch() {
  while (first_) {
    auto event = Ref<Event>::adopt(first_);
    first_ = std::exchange(event->nextInBatch_, nullptr);
    // A transfer lets go of its context when it ends, and its stream could go with that.
    Ref<Context> context = event->queue_ ? Ref<Context>() : event->context();
    event->advance(*this);
    // The application's own flush may have come while the command was held back.
    event->stream_->flush();
  }
}

Event::Event(Context &context) : ContextObject(kind, context), type_(CL_COMMAND_USER), status_(CL_SUBMITTED) {}

Event::Event(Queue &queue, cl_command_type type, Work &&work, Events &&prerequisites)
    : ContextObject(kind, queue.context()), queue_(queue), device_(&queue.device()), stream_(&queue.stream()),
      type_(type), isProfiled_(queue.isProfiling()), times_{.queued = isProfiled_ ? hostTime() : 0},
      work_(std::move(work)), prerequisites_(std::move(prerequisites)), status_(CL_QUEUED) {}

Event::Event(Context &context, Device &device, const driver::Copy &copy, Events &&prerequisites)
    : ContextObject(kind, context), device_(&device), streamOwner_(context.instanceOf(device)),
      stream_(&streamOwner_->transferStream()), type_(CL_COMMAND_MIGRATE_MEM_OBJECTS), work_{.command = copy},
      prerequisites_(std::move(prerequisites)), status_(CL_QUEUED) {}

Event::~Event() = default;

void Event::start() noexcept {
  Batch unblocked;
  advance(unblocked);
}

void Event::advance(Batch &unblocked) noexcept {
  while (!isHeldBack()) {
    if (failure_) return end(failure_, unblocked);
    try {
      if (step_ == Step::Submit) return submit(unblocked);
      prepare();
    } catch (const std::exception &) {
      fault_ = failure_ = currentError();
      clearedPrerequisites_ = 0;
    }
  }
}

/// If true, the command has joined a prerequisite's batch, and another thread may already be advancing it.
bool Event::isHeldBack() {
  bool canUseFences = step_ == Step::Begin || step_ == Step::Submit;
  while (clearedPrerequisites_ < prerequisites_.size()) {
    Event &earlier = *prerequisites_[clearedPrerequisites_];
    if (earlier.stream_ && (earlier.stream_ != stream_ || !canUseFences) && !earlier.hasEnded())
      earlier.stream_->flush();
    // In a forked child, the lock of an event that has ended may be held for ever.
    std::unique_lock lock(earlier.mutex_, std::defer_lock);
    if (!earlier.hasEnded()) lock.lock();
    if (earlier.status() < 0) {
      // Those that were cleared as fences have to end as well now.
      clearedPrerequisites_ = failure_ ? clearedPrerequisites_ + 1 : 0;
      inheritFailure(earlier.fault());
    } else if (earlier.hasEnded() || (earlier.fence_ && earlier.device_ == device_ && canUseFences && !failure_)) {
      ++clearedPrerequisites_;
    } else {
      earlier.heldBack_.add(*this);
      return true;
    }
  }
  return false;
}

void Event::inheritFailure(const Error *fault) noexcept {
  if (!failure_) failure_ = driver::failedWait;
  if (fault && !fault_) fault_ = *fault;
}

/// This happens as late as it can, because the order of enqueueing is not the order of execution.
void Event::prepare() {
  if (step_ == Step::Begin && contentSizes_.find(work_, type_, *device_)) {
    // A prerequisite may write the sizes, so each has to end first.
    step_ = Step::FetchContentSizes;
    clearedPrerequisites_ = 0;
  } else if (step_ == Step::FetchContentSizes) {
    contentSizes_.fetch(prerequisites_);
    step_ = Step::ApplyContentSizes;
  } else {
    contentSizes_.apply(work_, type_);
    const size_t waits = prerequisites_.size();
    for (const Use &use : work_.uses)
      use.memory->acquire(use.onHost ? nullptr : device_, use.bytes, use.access, prerequisites_, waits);
    step_ = Step::Submit;
  }
}

void Event::submit(Batch &unblocked) {
  SmallVector<driver::Fence *, 4> fences;
  for (const Ref<Event> &earlier : prerequisites_)
    if (earlier->status() != CL_COMPLETE) fences.append(earlier->fence_.get());
  if (isProfiled_) times_.submitted = hostTime();

  // The lock keeps the driver's reports waiting until the command counts as submitted.
  std::lock_guard lock(mutex_);
  Ref<Event> driversReference(*this);
  fence_ = stream_->submit(work_.command, {fences.begin(), fences.end()}, *this);
  driversReference.detach();
  setStatus(CL_SUBMITTED);
  heldBack_.passTo(unblocked);
}

void Event::started() noexcept {
  std::lock_guard lock(mutex_);
  setStatus(CL_RUNNING);
}

void Event::finished(const driver::Completion &completion) noexcept {
  auto driversReference = Ref<Event>::adopt(this);
  times_.started = completion.startTime;
  times_.ended = completion.endTime;
  if (isTracing) traceCommand(*device_, queue_ ? type_ : 0, work_, completion);
  if (completion.error) {
    // A user event never reaches a driver, so every failure there is a fault. One that it passed on names no cause.
    auto cause = std::ranges::find_if(prerequisites_, [](const Ref<Event> &earlier) { return earlier->fault(); });
    fault_ = cause == prerequisites_.end() ? *completion.error : *(*cause)->fault();
  }
  Batch unblocked;
  end(completion.error, unblocked);
}

void Event::end(const std::optional<Error> &error, Batch &unblocked) noexcept {
  if (error) report(&context(), "a command did not complete", *error);
  // Before the status, so that a command which finds this one ended also finds the fault.
  if (fault_ && queue_) queue_->noteFault(*fault_, *this, error->code() == driver::failedWait.code());
  if (error && work_.failed) work_.failed(work_.state.get(), fault_ ? &*fault_ : nullptr);
  // Before the status, so that an application that has waited holds the last references to its buffers.
  work_.clear();
  prerequisites_.clear();
  contentSizes_ = {};
  {
    std::lock_guard lock(mutex_);
    setStatus(error ? error->code() : CL_COMPLETE);
    heldBack_.passTo(unblocked);
  }
  // The context may own the storage that remembers a transfer.
  queue_ ? queue_->forget(*this) : disownContext();
}

cl_int Event::revealStatus() {
  const cl_int current = status();
  if (current < 0 && fault()) queue_->markFaultSeen();
  return current;
}

const Error *Event::markReported() {
  if (fault()) queue_->markFaultReported(position_);
  return fault();
}

Event::Times Event::times() const {
  if (!first_) return times_;
  return {first_->times_.queued, first_->times_.submitted, first_->times_.started, times_.ended};
}

bool Event::setUserStatus(cl_int status, const Error *fault) {
  Batch unblocked;
  std::lock_guard lock(mutex_);
  if (hasEnded()) return false;
  if (fault) fault_ = *fault;
  setStatus(status);
  heldBack_.passTo(unblocked);
  return true;
}

void Event::setStatus(cl_int status) noexcept {
  status_.store(status, std::memory_order_release);
  for (cl_int awaited : {CL_SUBMITTED, CL_RUNNING, CL_COMPLETE})
    if (status <= awaited && !callbacks_[awaited].empty()) CallbackThread::instance().post(callbacks_[awaited]);
  if (hasEnded()) ended_.notify_all();
}

void Event::addCallback(cl_int status, std::function<void(cl_int)> callback) {
  CallbackThread &thread = CallbackThread::instance();
  thread.start();
  thread.limitBacklog();
  std::lock_guard lock(mutex_);
  callbacks_[status].emplace_back([self = Ref<Event>(*this), status, callback = std::move(callback)] {
    cl_int current = self->revealStatus();
    callback(current < 0 ? current : status);
  });
  if (this->status() <= status) thread.post(callbacks_[status]);
}

cl_int Event::wait() {
  if (hasEnded()) return status();
  std::unique_lock lock(mutex_);
  if (fence_) {
    lock.unlock();
    fence_->assist();
    if (hasEnded()) return status();
    lock.lock();
  }
  ended_.wait(lock, [&] { return hasEnded(); });
  return status();
}

void Event::assistFor(uint64_t nanoseconds) {
  if (hasEnded()) return;
  std::unique_lock lock(mutex_);
  if (!fence_) return;
  lock.unlock();
  fence_->assistFor(nanoseconds);
}

} // namespace weft
