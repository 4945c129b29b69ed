#include "devices/cuda/queue.h"

#include "devices/cuda/executor.h"

namespace weft::cuda {
namespace {

struct Issued final : driver::Issued {
  Issued(Gpu &gpu, StreamHandle stream, bool isTimed)
      : gpu(gpu), stream(stream), start(isTimed ? createEvent(gpu, true) : OwnedEvent()),
        end(createEvent(gpu, isTimed)) {}

  std::optional<uint64_t> await() override {
    Current current(gpu);
    waitFor(end.get());
    if (!start.get()) return std::nullopt;
    float milliseconds = 0;
    check(api().eventElapsedTime(&milliseconds, start.get(), end.get()), "time a command");
    return static_cast<uint64_t>(milliseconds * 1e6);
  }

  Gpu &gpu;
  const StreamHandle stream;
  const OwnedEvent start, end;
};

class Queue final : public driver::GpuQueue {
public:
  explicit Queue(Gpu &gpu) : gpu_(gpu), executor_(gpu) {}

  bool needsHost(const driver::Command &command) const override { return Executor::needsHost(command); }

  std::unique_ptr<driver::Issued> issue(const driver::Command &command, Waits waits, bool isTimed) override {
    Current current(gpu_);
    StreamHandle stream = executor_.stream();
    for (const auto &wait : waits)
      if (const auto &earlier = static_cast<const Issued &>(*wait); earlier.stream != stream)
        check(api().streamWaitEvent(stream, earlier.end.get(), 0), "wait for another queue");
    auto issued = std::make_unique<Issued>(gpu_, stream, isTimed);
    if (isTimed) check(api().eventRecord(issued->start.get(), stream), "record an event");
    executor_.execute(command);
    check(api().eventRecord(issued->end.get(), stream), "record an event");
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
};

} // namespace

std::unique_ptr<driver::GpuQueue> createQueue(Gpu &gpu) { return std::make_unique<Queue>(gpu); }

} // namespace weft::cuda
