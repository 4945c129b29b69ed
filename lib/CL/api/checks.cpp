#include "CL/api/checks.h"

namespace weft {
namespace {

Ref<Event> enqueueAndWait(Queue &queue, cl_command_type type, Work &&work, const Events &waits) {
  Ref<Event> event = queue.enqueue(type, std::move(work), Events(waits), true);
  if (event->wait() == CL_COMPLETE) return event;
  const Error *fault = event->markReported();
  // The specification keeps this code for the events that the application listed.
  if (fault && std::ranges::none_of(waits, [](const Ref<Event> &earlier) { return earlier->status() < 0; }))
    throw asResultOfCall(*fault);
  failForEvent(fault);
}

} // namespace

void failForEvent(const Error *fault) {
  fail(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "an event that it waits for failed{}{}", fault ? ": " : "",
       fault ? fault->what() : "");
}

Devices resolveDevices(std::span<const cl_device_id> handles) {
  Devices devices;
  for (cl_device_id handle : handles)
    if (Ref<Device> device = resolve(handle); !contains(devices, *device)) devices.push_back(device.get());
  return devices;
}

Devices resolveDevices(std::span<const cl_device_id> handles, const Devices &allowed) {
  Devices devices = resolveDevices(handles);
  for (const Device *device : devices)
    require(contains(allowed, *device), CL_INVALID_DEVICE, "the device is not one of the context's or the program's");
  return devices;
}

Devices devicesOfType(Platform &platform, cl_device_type type) {
  constexpr cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                                   CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
  require(type == CL_DEVICE_TYPE_ALL || (type && !(type & ~known)), CL_INVALID_DEVICE_TYPE,
          "{:#x} is not a device type", type);
  Devices devices;
  for (Device *device : platform.devices()) {
    cl_device_type asDefault = device == platform.devices().front() ? CL_DEVICE_TYPE_DEFAULT : 0;
    if (type & (device->capabilities().type | asDefault)) devices.push_back(device);
  }
  require(!devices.empty(), CL_DEVICE_NOT_FOUND, "there is no device of type {:#x}", type);
  return devices;
}

void requireImages(const Context &context) {
  require(context.largest([](const driver::Capabilities &device) { return !device.images.formats.empty(); }),
          CL_INVALID_OPERATION, "no device of the context supports images");
}

void requireSharedMemory(const Context &context) {
  require(context.largest(&driver::Capabilities::sharedVirtualMemory) != 0, CL_INVALID_OPERATION,
          "no device of the context supports shared virtual memory");
}

Events resolveEvents(const Context &context, std::span<const cl_event> handles, cl_int code) {
  Events events;
  for (cl_event handle : handles) events.append(resolveIn(context, handle, code));
  return events;
}

Events Ordering::waitList(const Queue &queue) const {
  constexpr cl_int code = CL_INVALID_EVENT_WAIT_LIST;
  return resolveEvents(queue.context(), optionalList(waitCount, waits, "events", code), code);
}

void enqueue(Queue &queue, cl_command_type type, Work &&work, const Ordering &ordering) {
  work.isAwaited = ordering.blocking || ordering.event;
  Ref<Event> event = ordering.blocking ? enqueueAndWait(queue, type, std::move(work), ordering.waitList(queue))
                                       : queue.enqueue(type, std::move(work), ordering.waitList(queue));
  if (ordering.event) *ordering.event = publish<cl_event>(event);
}

} // namespace weft
