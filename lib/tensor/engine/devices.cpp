// The public faces of devices, streams and events.
#include "tensor/engine/recording.h"

#include <atomic>

namespace weft::tensor {

using namespace detail;

struct detail::EventState {
  Shared<cl_event> handle;
  DeviceState &device;
  FaultReports faults; ///< Of the work before it.
  clAssistEventWEFT_t *assist;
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
  auto weft = std::ranges::find_if(platforms, isWeft);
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

/// Returns the faults of all that it waited for.
FaultReports drain(StreamState &stream) {
  EngineLock lock(engineMutex());
  require(!currentRecording(), "waiting cannot be part of a graph");
  computeDeferred(stream);
  FaultReports faults = collectFaults(stream);
  lock.unlock();
  stream.await();
  check(clFinish(stream.queue.get()), "work on a stream");
  return faults;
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
bool Device::shares_host_memory() const { return state_->sharesHostMemory && isWeft(state_->platform); }
void set_default_device(Device device) { defaultIndex = device.index(); }

void Device::synchronize() const {
  FaultReports faults;
  for (const std::shared_ptr<StreamState> &stream : state_->liveStreams())
    std::ranges::move(drain(*stream), std::back_inserter(faults));
  throwFault(faults);
}

void Device::empty_cache() const { state_->emptyPools(); }

Stream::Stream(Device device) : state_(std::make_shared<StreamState>(device.state())) {
  EngineLock lock(engineMutex());
  std::erase_if(device.state().streams, [](const std::weak_ptr<StreamState> &stream) { return stream.expired(); });
  device.state().streams.push_back(state_);
}

Stream Stream::current(Device device) { return Stream(currentStream(device.state())); }
Device Stream::device() const { return Device(state_->device.index); }
void Stream::synchronize() const { throwFault(drain(*state_)); }

void Stream::wait_event(const Event &event) const {
  if (!event.state_) return;
  // Devices have no context in common.
  if (&event.state_->device != &state_->device) return event.synchronize();
  EngineLock lock(engineMutex());
  cl_event handle = event.state_->handle.get();
  check(clEnqueueBarrierWithWaitList(state_->queueFor("waiting for an event"), 1, &handle, nullptr),
        "waiting for an event");
  state_->addBacklog(1);
  // Whoever reads this stream's results may be reading what the other one made.
  FaultReports &own = state_->faults.reports;
  for (const std::shared_ptr<FaultReport> &report : event.state_->faults)
    if (std::ranges::count(own, report) == 0) own.push_back(report);
  dropSettled(own);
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
  FaultReports faults = collectFaults(state);
  state_ = std::make_shared<EventState>(EventState{state.mark(), state.device, std::move(faults), state.assistance()});
  state.addBacklog(1);
}

bool Event::query() const {
  cl_int status = CL_COMPLETE;
  if (state_) clGetEventInfo(state_->handle.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  check(std::min(status, CL_SUCCESS), "work on a stream");
  if (state_ && status == CL_COMPLETE) throwFault(state_->faults);
  return status == CL_COMPLETE;
}

void Event::synchronize() const {
  if (!state_) return;
  cl_event handle = state_->handle.get();
  awaitEvent(handle, state_->assist);
  check(clWaitForEvents(1, &handle), "waiting for an event");
  throwFault(state_->faults);
}

} // namespace weft::tensor
