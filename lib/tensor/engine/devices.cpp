// The public faces of devices, streams and events.
#include "tensor/engine/storage.h"

#include <atomic>

namespace weft::tensor {

using namespace detail;

struct detail::EventState {
  Shared<cl_event> handle;
  DeviceState &device;
};

namespace {

struct Slot {
  cl_platform_id platform;
  cl_device_id handle;
  DeviceState *state = nullptr; ///< Made at its first use, and never destroyed, since tensors may be static.
};

std::vector<Slot> findDevices() {
  cl_uint count = 0;
  clGetPlatformIDs(0, nullptr, &count);
  std::vector<cl_platform_id> platforms(count);
  if (count) clGetPlatformIDs(count, platforms.data(), nullptr);
  auto weft = std::ranges::find_if(platforms, [](cl_platform_id platform) {
    std::array<char, 256> name{};
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size() - 1, name.data(), nullptr);
    return std::string_view(name.data()) == "Weft";
  });
  if (weft != platforms.end()) std::rotate(platforms.begin(), weft, weft + 1);
  std::vector<Slot> slots;
  for (cl_platform_id platform : platforms) {
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    std::vector<cl_device_id> devices(count);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr);
    for (cl_device_id device : devices) slots.push_back({platform, device});
  }
  return slots;
}

std::vector<Slot> &slots() {
  static std::vector<Slot> &all = *new std::vector(findDevices());
  return all;
}

std::atomic<size_t> defaultIndex = 0;

void drain(StreamState &stream) {
  {
    EngineLock lock(engineMutex());
    stream.queueFor("waiting");
    computeDeferred(stream);
  }
  check(clFinish(stream.queue.get()), "waiting for a stream");
}

} // namespace

Device::Device() : Device(defaultIndex) {}

Device::Device(size_t index) {
  EngineLock lock(engineMutex());
  require(index < count(), "there is no device {}: OpenCL has {}", index, count());
  auto &[platform, handle, state] = slots()[index];
  state_ = state = state ? state : new DeviceState(index, platform, handle);
}

size_t Device::count() { return slots().size(); }
size_t Device::index() const { return state_->index; }
std::string Device::name() const { return state_->text(CL_DEVICE_NAME); }
cl_device_id Device::handle() const { return state_->handle; }
void set_default_device(Device device) { defaultIndex = device.index(); }

void Device::synchronize() const {
  for (const std::shared_ptr<StreamState> &stream : state_->liveStreams()) drain(*stream);
}

void Device::empty_cache() const { state_->emptyPools(); }

Stream::Stream(Device device) : state_(std::make_shared<StreamState>(device.state())) {
  EngineLock lock(engineMutex());
  std::erase_if(device.state().streams, [](const std::weak_ptr<StreamState> &stream) { return stream.expired(); });
  device.state().streams.push_back(state_);
}

Stream Stream::current(Device device) { return Stream(currentStream(device.state())); }
Device Stream::device() const { return Device(state_->device.index); }
void Stream::synchronize() const { drain(*state_); }

void Stream::wait_event(const Event &event) const {
  if (!event.state_) return;
  // Devices have no context in common.
  if (&event.state_->device != &state_->device) return event.synchronize();
  cl_event handle = event.state_->handle.get();
  check(clEnqueueBarrierWithWaitList(state_->queueFor("waiting for an event"), 1, &handle, nullptr),
        "waiting for an event");
}

void Stream::wait_stream(const Stream &other) const {
  Event event;
  event.record(other);
  wait_event(event);
}

StreamGuard::StreamGuard(const Stream &stream) : previous_(Stream::current(stream.device())) {
  setCurrentStream(stream.state());
}
StreamGuard::~StreamGuard() { setCurrentStream(previous_.state()); }

void Event::record(const Stream &stream) {
  EngineLock lock(engineMutex());
  StreamState &state = *stream.state();
  state.queueFor("recording an event");
  computeDeferred(state);
  state_ = std::make_shared<EventState>(EventState{state.mark(), state.device});
}

bool Event::query() const {
  cl_int status = CL_COMPLETE;
  if (state_) clGetEventInfo(state_->handle.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  check(std::min(status, CL_SUCCESS), "a stream");
  return status == CL_COMPLETE;
}

void Event::synchronize() const {
  if (cl_event handle = state_ ? state_->handle.get() : nullptr)
    check(clWaitForEvents(1, &handle), "waiting for an event");
}

} // namespace weft::tensor
