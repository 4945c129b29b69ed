#include "devices/cuda/queue.h"

#include "devices/cuda/executor.h"

namespace weft::cuda {
namespace {

/// A place in a stream, behind one or more commands. It gets its event when somebody first needs that.
class Milestone {
public:
  Milestone(Gpu &gpu, StreamHandle stream) : gpu_(gpu), stream_(stream) {}

  Gpu &gpu() const { return gpu_; }
  StreamHandle stream() const { return stream_; }

  /// If not, it will be behind all that has been issued so far.
  bool isPlaced() const {
    std::lock_guard lock(mutex_);
    return event_.get();
  }

  /// The GPU's context must be current, here and below.
  EventHandle place(bool isTimed = false) {
    std::lock_guard lock(mutex_);
    if (event_.get()) return event_.get();
    OwnedEvent event = createEvent(gpu_, isTimed);
    check(api().eventRecord(event.get(), stream_), "record an event");
    event_ = std::move(event);
    return event_.get();
  }

  /// Only the stream's thread calls this.
  void await() {
    if (!isPassed_) waitFor(place());
    isPassed_ = true;
  }

private:
  Gpu &gpu_;
  const StreamHandle stream_;
  mutable std::mutex mutex_;
  OwnedEvent event_;
  bool isPassed_ = false;
};

struct Issued final : driver::Issued {
  std::optional<uint64_t> await() override {
    Current current(end->gpu());
    end->await();
    if (!start) return std::nullopt;
    float milliseconds = 0;
    check(api().eventElapsedTime(&milliseconds, start->place(), end->place()), "time a command");
    return static_cast<uint64_t>(milliseconds * 1e6);
  }

  std::optional<Milestone> start; ///< Only if it is timed.
  std::shared_ptr<Milestone> end;
};

class Queue final : public driver::GpuQueue {
public:
  explicit Queue(Gpu &gpu) : gpu_(gpu), executor_(gpu) {}

  bool needsHost(const driver::Command &command) const override { return Executor::needsHost(command); }

  std::unique_ptr<driver::Issued> issue(const driver::Command &command, Waits waits, driver::Report report) override {
    Current current(gpu_);
    StreamHandle stream = executor_.stream();
    for (const auto &wait : waits)
      if (Milestone &earlier = *static_cast<const Issued &>(*wait).end; earlier.stream() != stream)
        check(api().streamWaitEvent(stream, earlier.place(), 0), "wait for another queue");
    auto issued = std::make_unique<Issued>();
    const bool isTimed = report == driver::Report::Timed;
    if (isTimed) issued->start.emplace(gpu_, stream).place(true);
    executor_.execute(command);
    issued->end = latest_.lock();
    if (isTimed || !issued->end || issued->end->isPlaced())
      latest_ = issued->end = std::make_shared<Milestone>(gpu_, stream);
    if (report != driver::Report::Later) issued->end->place(isTimed);
    return issued;
  }

  void drain() override {
    Current current(gpu_);
    check(api().streamSynchronize(executor_.stream()), "use the GPU");
  }

  const char *runWithHost(const driver::Command &command) override {
    Current current(gpu_);
    executor_.execute(command);
    return executor_.takeWarning();
  }

private:
  Gpu &gpu_;
  Executor executor_;
  std::weak_ptr<Milestone> latest_;
};

} // namespace

std::unique_ptr<driver::GpuQueue> createQueue(Gpu &gpu) { return std::make_unique<Queue>(gpu); }

} // namespace weft::cuda
