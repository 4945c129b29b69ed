// A GPU's context, and ownership of what is made in it.
#pragma once

#include "devices/cuda/library.h"

#include <memory>
#include <mutex>
#include <utility>

namespace weft::cuda {

class MemoryPool;

/// Lives as long as the process. Any thread may call any method.
class Gpu {
public:
  explicit Gpu(int device);
  ~Gpu();

  int device() const { return device_; }
  size_t memoryBytes() const;
  int attribute(DeviceAttribute attribute) const;

  /// The primary context, which other CUDA code in the process shares. It takes time and memory, so it is retained at
  /// the first use.
  ContextHandle context();

  MemoryPool &memory() const { return *memory_; }

private:
  const int device_;
  std::mutex mutex_;
  ContextHandle context_ = nullptr;
  const std::unique_ptr<MemoryPool> memory_;
};

/// Makes the GPU's context this thread's current one, and puts back the one that was.
class Current {
public:
  explicit Current(Gpu &gpu) { check(api().ctxPushCurrent(gpu.context()), "use the GPU's context"); }
  Current(const Current &) = delete;
  Current &operator=(const Current &) = delete;
  ~Current() {
    ContextHandle popped = nullptr;
    api().ctxPopCurrent(&popped);
  }
};

/// May be destroyed on any thread, whatever its current context.
template <class Handle, auto destroy> class Owned {
public:
  Owned() = default;

  /// Calls `create(&handle, arguments...)` in the GPU's context.
  template <class Create, class... Arguments>
  Owned(Gpu &gpu, const char *action, Create create, Arguments... arguments) : context_(gpu.context()) {
    Current current(gpu);
    check(create(&handle_, arguments...), action);
  }

  Owned(Owned &&other) noexcept : context_(other.context_), handle_(std::exchange(other.handle_, {})) {}
  Owned &operator=(Owned other) noexcept {
    std::swap(context_, other.context_);
    std::swap(handle_, other.handle_);
    return *this;
  }

  /// These calls fail only after a fault, or as the process ends, and then there is nothing to do about it.
  ~Owned() {
    if (!handle_ || api().ctxPushCurrent(context_) != Result::Success) return;
    (api().*destroy)(handle_);
    api().ctxPopCurrent(&context_);
  }

  Handle get() const { return handle_; }

private:
  ContextHandle context_ = nullptr;
  Handle handle_{};
};

using OwnedArray = Owned<ArrayHandle, &Api::arrayDestroy>;
using OwnedEvent = Owned<EventHandle, &Api::eventDestroy>;
using OwnedGraph = Owned<GraphHandle, &Api::graphDestroy>;
using OwnedGraphInstance = Owned<GraphInstanceHandle, &Api::graphExecDestroy>;
using OwnedModule = Owned<ModuleHandle, &Api::moduleUnload>;
using OwnedPinnedMemory = Owned<void *, &Api::memFreeHost>;
using OwnedStream = Owned<StreamHandle, &Api::streamDestroy>;
using OwnedSurface = Owned<SurfaceHandle, &Api::surfObjectDestroy>;
using OwnedTexture = Owned<TextureHandle, &Api::texObjectDestroy>;

OwnedEvent createEvent(Gpu &gpu, bool isTimed);
/// It does not wait for the default stream, which belongs to the application.
OwnedStream createStreamOn(Gpu &gpu);

/// Polls, and after some milliseconds sleeps between polls. An event that could wake the thread would add 3 µs to
/// every wait.
void waitFor(EventHandle event);

} // namespace weft::cuda
