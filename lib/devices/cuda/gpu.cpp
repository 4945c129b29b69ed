#include "devices/cuda/gpu.h"

#include "devices/cuda/memory.h"
#include "support/clock.h"

namespace weft::cuda {
namespace {

constexpr uint64_t pollingNanoseconds = 100'000;

} // namespace

Gpu::Gpu(int device) : device_(device), memory_(std::make_unique<MemoryPool>(*this)) {}

Gpu::~Gpu() = default;

size_t Gpu::memoryBytes() const {
  size_t bytes = 0;
  check(api().deviceTotalMem(&bytes, device_), "inspect the GPU");
  return bytes;
}

int Gpu::attribute(DeviceAttribute attribute) const {
  int value = 0;
  check(api().deviceGetAttribute(&value, attribute, device_), "inspect the GPU");
  return value;
}

ContextHandle Gpu::context() {
  std::lock_guard lock(mutex_);
  if (!context_) check(api().devicePrimaryCtxRetain(&context_, device_), "create the GPU's context");
  return context_;
}

OwnedEvent createEvent(Gpu &gpu, bool isTimed) {
  return {gpu, "create an event", api().eventCreate, eventBlockingSync | (isTimed ? 0 : eventDisableTiming)};
}

OwnedStream createStreamOn(Gpu &gpu) { return {gpu, "create a stream", api().streamCreate, streamNonBlocking}; }

void waitFor(EventHandle event) {
  Result result = Result::NotReady;
  for (uint64_t end = hostTime() + pollingNanoseconds; result == Result::NotReady && hostTime() < end;)
    result = api().eventQuery(event);
  check(result == Result::NotReady ? api().eventSynchronize(event) : result, "finish a command on the GPU");
}

} // namespace weft::cuda
