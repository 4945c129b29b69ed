#include "devices/level0/queue.h"

#include "devices/common/host_transfers.h"
#include "devices/level0/code.h"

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
  Textures::InUse textures;
};

/// Intel's driver keeps a copy of each pattern of several bytes until the list is destroyed. After so many, a fill
/// waits until the list is idle, and replaces it.
constexpr uint64_t patternsPerList = 128;

OwnedList createImmediateList(const Gpu &gpu) {
  ze_command_queue_desc_t description = describeQueue(gpu);
  return create<OwnedList>("create a command list", api().zeCommandListCreateImmediate, gpu.context, gpu.device,
                           &description);
}

/// Intel's driver writes the text when a queue is synchronised, which that of an immediate list never is.
bool prints(const driver::Command &command) {
  const auto *launch = std::get_if<driver::Launch>(&command);
  return launch && static_cast<const Code *>(launch->code)->info().prints;
}

} // namespace

Queue::Queue(const Gpu &gpu, EventPools &events)
    : gpu_(gpu), events_(events), textures_(gpu), list_(createImmediateList(gpu)) {}

// A driver may read the host's memory as soon as a copy is appended, and an immediate list cannot run a regular one.
bool Queue::needsHost(const driver::Command &command) const {
  if (const auto *fill = std::get_if<driver::Fill>(&command); fill && fill->period() > 1)
    if (++patterns_ % patternsPerList == 0) return true;
  return involvesHost(command) || prints(command) || std::holds_alternative<driver::Replay>(command);
}

std::unique_ptr<driver::Issued> Queue::issue(const driver::Command &command, Waits waits, driver::Report report) {
  const bool isTimed = report == driver::Report::Timed;
  SmallVector<ze_event_handle_t, 4> earlier;
  for (const auto &wait : waits) earlier.append(static_cast<const Issued &>(*wait).end.get());
  std::lock_guard lock(mutex_);
  auto &issued = static_cast<Issued &>(*abandoned_.emplace_back(std::make_unique<Issued>(gpu_, events_, isTimed)));
  if (isTimed || !waits.empty()) appendBarrier(list_.get(), issued.start.get(), {earlier.begin(), earlier.size()});
  append({list_.get(), textures_, issued.textures}, command, issued.end.get());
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
  else if (prints(command))
    Graph(gpu_, std::array{driver::Node{&command}}).run();
  else if (const auto *copy = std::get_if<driver::Copy>(&command))
    copyWithHost(*copy);
  else
    runOnNewList(command);
  return nullptr;
}

// Up to release 25.48, Intel's driver pins only the width times the height of a rectangle, whatever its pitch.
void Queue::copyWithHost(driver::Copy copy) {
  Region &host = (isOnHost(copy.source) ? copy.source : copy.target).region;
  const Region given = host;
  std::vector<std::byte> packed(given.hasGaps() ? volume(given.extent) : 0);
  if (!packed.empty()) host = Region::dense(reinterpret_cast<uintptr_t>(packed.data()), given.extent);
  if (isOnHost(copy.source)) driver::copyOnHost(given, host, {0, packed.size()});
  try {
    run(copy);
  } catch (const Error &) {
    // A part of the copy may be under way, and must end before its memory goes.
    drain();
    throw;
  }
  if (isOnHost(copy.target)) driver::copyOnHost(host, given, {0, packed.size()});
}

void Queue::runOnNewList(const driver::Command &command) {
  std::unique_lock lock(mutex_);
  list_ = createImmediateList(gpu_);
  lock.unlock();
  run(command);
}

} // namespace weft::level0
