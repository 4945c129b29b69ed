#include "devices/level0/queue.h"

#include "devices/common/host_transfers.h"

namespace weft::level0 {
namespace {

struct Issued final : driver::Issued {
  Issued(const Gpu &gpu, EventPools &events, bool isTimed)
      : gpu(gpu), start(isTimed ? events.timed.take() : nullptr), end((isTimed ? events.timed : events.plain).take()) {}

  std::optional<uint64_t> await() override {
    check(api().zeEventHostSynchronize(end.get(), UINT64_MAX), "finish a command on the GPU");
    if (!start) return std::nullopt;
    // The counter wraps.
    uint64_t mask = UINT64_MAX >> (64 - std::clamp(gpu.properties.kernelTimestampValidBits, 1U, 64U));
    return ((ticksAt(end) - ticksAt(start)) & mask) * gpu.properties.timerResolution;
  }

  static uint64_t ticksAt(const EventPool::Event &event) {
    ze_kernel_timestamp_result_t times{};
    check(api().zeEventQueryKernelTimestamp(event.get(), &times), "time a command");
    return times.global.kernelEnd;
  }

  const Gpu &gpu;
  const EventPool::Event start, end;
};

} // namespace

Queue::Queue(const Gpu &gpu, EventPools &events) : gpu_(gpu), events_(events) {
  ze_command_queue_desc_t description = describeQueue(gpu);
  list_ = create<OwnedList>("create a command list", api().zeCommandListCreateImmediate, gpu.context, gpu.device,
                            &description);
}

// A driver may read the host's memory as soon as a copy is appended, and an immediate list cannot run a regular one.
bool Queue::needsHost(const driver::Command &command) const {
  return involvesHost(command) || std::holds_alternative<driver::Replay>(command);
}

std::unique_ptr<driver::Issued> Queue::issue(const driver::Command &command, Waits waits, bool isTimed) {
  SmallVector<ze_event_handle_t, 4> earlier;
  for (const auto &wait : waits) earlier.append(static_cast<const Issued &>(*wait).end.get());
  std::lock_guard lock(mutex_);
  const auto &issued =
      static_cast<Issued &>(*abandoned_.emplace_back(std::make_unique<Issued>(gpu_, events_, isTimed)));
  if (isTimed || !waits.empty()) appendBarrier(list_.get(), issued.start.get(), {earlier.begin(), earlier.size()});
  append(list_.get(), command, issued.end.get());
  std::unique_ptr<driver::Issued> whole = std::move(abandoned_.back());
  abandoned_.pop_back();
  return whole;
}

void Queue::drain() {
  std::unique_lock lock(mutex_);
  Issued barrier(gpu_, events_, false);
  appendBarrier(list_.get(), barrier.end.get());
  auto done = std::exchange(abandoned_, {});
  lock.unlock();
  barrier.await();
}

const char *Queue::runWithHost(const driver::Command &command) {
  if (driver::isForHost(command))
    driver::runOnHost(command);
  else if (const auto *replay = std::get_if<driver::Replay>(&command))
    static_cast<const Graph *>(replay->graph)->run();
  else
    issue(command, {}, false)->await();
  return nullptr;
}

} // namespace weft::level0
