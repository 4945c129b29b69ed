#include "devices/cuda/gpu.h"

#include "support/clock.h"

namespace weft::cuda {
namespace {

constexpr uint64_t pollingNanoseconds = 100'000;

} // namespace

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

OwnedMemory allocateOn(Gpu &gpu, size_t size) { return {gpu, "allocate memory on the GPU", api().memAlloc, size}; }

OwnedStream createStreamOn(Gpu &gpu) { return {gpu, "create a stream", api().streamCreate, streamNonBlocking}; }

void waitFor(EventHandle event) {
  Result result = Result::NotReady;
  for (uint64_t end = hostTime() + pollingNanoseconds; result == Result::NotReady && hostTime() < end;)
    result = api().eventQuery(event);
  check(result == Result::NotReady ? api().eventSynchronize(event) : result, "finish a command on the GPU");
}

} // namespace weft::cuda
