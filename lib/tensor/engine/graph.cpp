#include "tensor/engine/storage.h"

#include <CL/cl_ext_weft.h>

namespace weft::tensor {

using namespace detail;

/// Its launches keep their blocks out of the pool.
struct detail::Recording {
  std::shared_ptr<StreamState> stream;
  std::vector<Launch> launches;
  Shared<cl_command_buffer_khr> commands;
  clEnqueueCommandBufferKHR_t *enqueue = nullptr;
};

namespace {

/// Since revision 0.9.8 a command buffer may be enqueued while it is pending.
bool hasCommandBuffers(const DeviceState &device) {
  size_t size = 0;
  clGetDeviceInfo(device.handle, CL_DEVICE_EXTENSIONS_WITH_VERSION, 0, nullptr, &size);
  std::vector<cl_name_version> extensions(size / sizeof(cl_name_version));
  clGetDeviceInfo(device.handle, CL_DEVICE_EXTENSIONS_WITH_VERSION, size, extensions.data(), nullptr);
  return std::ranges::any_of(extensions, [](const cl_name_version &extension) {
    return std::string_view(extension.name) == "cl_khr_command_buffer" && extension.version >= CL_MAKE_VERSION(0, 9, 8);
  });
}

void makeCommandBuffer(Recording &recording) {
#define WEFT_FIND(name)                                                                                                \
  (reinterpret_cast<name##_t *>(clGetExtensionFunctionAddressForPlatform(recording.stream->device.platform, #name)))
  cl_command_queue queue = recording.stream->queue.get();
  recording.commands = create("making a command buffer", WEFT_FIND(clReleaseCommandBufferKHR),
                              WEFT_FIND(clCreateCommandBufferKHR), 1, &queue, nullptr);
  for (const Launch &launch : recording.launches) {
    cl_kernel kernel = launch.kernel->handle.get();
    launch.setArguments(kernel);
    check(WEFT_FIND(clCommandNDRangeKernelKHR)(recording.commands.get(), nullptr, nullptr, kernel, 3, nullptr,
                                               launch.global.data(), launch.local[0] ? launch.local.data() : nullptr, 0,
                                               nullptr, nullptr, nullptr),
          "recording a kernel");
  }
  check(WEFT_FIND(clFinalizeCommandBufferKHR)(recording.commands.get()), "finishing a command buffer");
  recording.enqueue = WEFT_FIND(clEnqueueCommandBufferKHR);
#undef WEFT_FIND
}

} // namespace

Graph::Graph(const std::function<void()> &step, const Stream &stream) : recording_(std::make_shared<Recording>()) {
  // Other threads wait, so that none of their work is recorded.
  EngineLock lock(engineMutex());
  StreamState &state = *(recording_->stream = stream.state());
  StreamGuard guard(stream);
  state.queueFor("making a graph");
  computeDeferred(state);
  state.recording = &recording_->launches;
  std::shared_ptr<void> stop(nullptr, [&](void *) { state.recording = nullptr; });
  step();
  computeDeferred(state);
  if (hasCommandBuffers(state.device)) makeCommandBuffer(*recording_);
}

void Graph::replay() const {
  EngineLock lock(engineMutex());
  const auto &[stream, launches, commands, enqueue] = *recording_;
  // What is deferred may read what the graph writes.
  computeDeferred(*stream);
  if (commands && !stream->recording)
    return check(enqueue(0, nullptr, commands.get(), 0, nullptr, nullptr), "replaying a graph");
  for (const Launch &launch : launches) stream->run(launch);
}

} // namespace weft::tensor
