#include "devices/cuda/gpu.h"

#include "devices/common/gpu_stream.h"
#include "devices/cuda/memory.h"
#include "support/polling.h"

namespace weft::cuda {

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
  return {gpu, "create an event", api().eventCreate, isTimed ? 0 : eventDisableTiming};
}

OwnedStream createStreamOn(Gpu &gpu) { return {gpu, "create a stream", api().streamCreate, streamNonBlocking}; }

void waitFor(EventHandle event) {
  using namespace std::chrono;
  constexpr nanoseconds longestNap = milliseconds(1);
  const auto start = steady_clock::now();
  Result result = Result::NotReady;
  auto hasEnded = [&] { return (result = api().eventQuery(event)) != Result::NotReady; };
  pollUntil(driver::gpuPollingNanoseconds, hasEnded);
  for (; result == Result::NotReady; hasEnded())
    std::this_thread::sleep_for(std::min((steady_clock::now() - start) / 100, longestNap));
  check(result, "finish a command on the GPU");
}

} // namespace weft::cuda
