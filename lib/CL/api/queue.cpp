#include "CL/api/answer.h"
#include "CL/api/checks.h"
#include "CL/api/guard.h"

using namespace weft;

namespace {

void checkFlags(cl_command_queue_properties flags, bool mayBeOnDevice) {
  require(!(flags & ~(Queue::supportedFlags | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT)), CL_INVALID_VALUE,
          "{:#x} has unknown queue properties", flags);
  bool onDevice = flags & CL_QUEUE_ON_DEVICE;
  require(onDevice ? flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : !(flags & CL_QUEUE_ON_DEVICE_DEFAULT),
          CL_INVALID_VALUE, "the queue properties {:#x} contradict each other", flags);
  require(!onDevice || mayBeOnDevice, CL_INVALID_QUEUE_PROPERTIES,
          "the device has no on-device queues, or this call makes none");
}

Device &deviceIn(const Context &context, cl_device_id handle) {
  return *resolveDevices({&handle, 1}, context.devices()).front();
}

/// Both kinds of hint have the same three levels. They promise nothing, and no driver acts on them.
void checkHint(cl_queue_properties name, cl_queue_properties level) {
  require(level == CL_QUEUE_PRIORITY_HIGH_KHR || level == CL_QUEUE_PRIORITY_MED_KHR ||
              level == CL_QUEUE_PRIORITY_LOW_KHR,
          CL_INVALID_VALUE, "{:#x} is not high, medium or low, as queue property {:#x} must be", level, name);
}

cl_command_queue createQueue(Context &context, Device &device, cl_command_queue_properties flags,
                             std::vector<cl_queue_properties> properties, uint32_t bytes = 0) {
  // A device has one default queue.
  Ref<Queue> queue = flags & CL_QUEUE_ON_DEVICE_DEFAULT ? context.defaultQueue(device) : Ref<Queue>();
  if (queue) return publish<cl_command_queue>(queue);
  queue = makeRef<Queue>(context, device, flags, std::move(properties), bytes);
  handleOf<cl_command_queue>(queue.get());
  context.addQueue(*queue);
  if (flags & CL_QUEUE_ON_DEVICE_DEFAULT) context.setDefaultQueue(*queue);
  return publish<cl_command_queue>(queue);
}

} // namespace

cl_command_queue clCreateCommandQueueWithProperties(cl_context handle, cl_device_id deviceHandle,
                                                    const cl_queue_properties *list, cl_int *status) {
  return guard(handle, status, [&](Context &context) {
    Device &device = deviceIn(context, deviceHandle);
    cl_command_queue_properties flags = 0;
    std::optional<uint64_t> bytes;
    auto properties = readProperties(list, CL_INVALID_VALUE, [&](cl_queue_properties name, cl_queue_properties value) {
      switch (name) {
      case CL_QUEUE_PROPERTIES: flags = value; break;
      case CL_QUEUE_SIZE: bytes = value; break;
      case CL_QUEUE_PRIORITY_KHR:
      case CL_QUEUE_THROTTLE_KHR: checkHint(name, value); break;
      default: fail(CL_INVALID_VALUE, "{:#x} is not a queue property", name);
      }
    });
    checkFlags(flags, device.capabilities().hasDeviceQueues());
    require(!bytes || flags & CL_QUEUE_ON_DEVICE, CL_INVALID_VALUE, "only an on-device queue has a size");
    require(bytes <= driver::enqueueLimits.maxQueueBytes, CL_INVALID_VALUE, "a device queue has at most {} bytes",
            driver::enqueueLimits.maxQueueBytes);
    return createQueue(context, device, flags, std::move(properties),
                       bytes.value_or(driver::enqueueLimits.preferredQueueBytes));
  });
}

cl_command_queue clCreateCommandQueue(cl_context handle, cl_device_id deviceHandle, cl_command_queue_properties flags,
                                      cl_int *status) {
  return guard(handle, status, [&](Context &context) {
    Device &device = deviceIn(context, deviceHandle);
    checkFlags(flags, false);
    return createQueue(context, device, flags, {});
  });
}

cl_int clSetDefaultDeviceCommandQueue(cl_context handle, cl_device_id deviceHandle, cl_command_queue queueHandle) {
  return guard(handle, [&](Context &context) {
    Device &device = deviceIn(context, deviceHandle);
    require(device.capabilities().hasDeviceQueues(), CL_INVALID_OPERATION, "the device has no on-device queues");
    Ref<Queue> queue = resolve(queueHandle);
    require(queue->isOnDevice() && &queue->context() == &context && &queue->device() == &device,
            CL_INVALID_COMMAND_QUEUE, "the queue is not a device queue of this device and context");
    context.setDefaultQueue(*queue);
  });
}

cl_int clSetCommandQueueProperty(cl_command_queue handle, cl_command_queue_properties flags, cl_bool enable,
                                 cl_command_queue_properties *previous) {
  return guard(handle, [&](Queue &queue) {
    require(!(flags & ~Queue::supportedFlags), CL_INVALID_VALUE, "{:#x} has properties that cannot be changed", flags);
    if (previous) *previous = queue.flags();
    queue.setFlags(enable ? queue.flags() | flags : queue.flags() & ~flags);
  });
}

cl_int clRetainCommandQueue(cl_command_queue handle) { return retain(handle); }

cl_int clReleaseCommandQueue(cl_command_queue handle) {
  cl_int status = guard(handle, [](Queue &queue) { queue.flush(); });
  return status == CL_SUCCESS ? release(handle) : status;
}

cl_int clGetCommandQueueInfo(cl_command_queue handle, cl_command_queue_info name, size_t capacity, void *value,
                             size_t *size) {
  return guard(handle, [&](Queue &queue) {
    Answer answer(capacity, value, size);
    switch (name) {
    case CL_QUEUE_CONTEXT: return answer.set<cl_context>(handleOf<cl_context>(&queue.context()));
    case CL_QUEUE_DEVICE: return answer.set<cl_device_id>(handleOf<cl_device_id>(&queue.device()));
    case CL_QUEUE_REFERENCE_COUNT: return answer.set<cl_uint>(queue.referenceCount());
    case CL_QUEUE_PROPERTIES: return answer.set<cl_command_queue_properties>(queue.flags());
    case CL_QUEUE_PROPERTIES_ARRAY: return answer.setArray<cl_queue_properties>(queue.properties());
    case CL_QUEUE_DEVICE_DEFAULT:
      return answer.set<cl_command_queue>(
          handleOf<cl_command_queue>(queue.context().defaultQueue(queue.device()).get()));
    case CL_QUEUE_SIZE:
      require(queue.isOnDevice(), CL_INVALID_COMMAND_QUEUE, "only an on-device queue has a size");
      return answer.set<cl_uint>(queue.bytes());
    default: unknownQuery(name);
    }
  });
}

cl_int clFlush(cl_command_queue handle) {
  return guard(handle, [](Queue &queue) { queue.requireOnHost(), queue.flush(); });
}

cl_int clFinish(cl_command_queue handle) {
  return guard(handle, [](Queue &queue) { queue.requireOnHost(), queue.finish(); });
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue handle, cl_uint waitCount, const cl_event *waits, cl_event *event) {
  return guard(handle, [&](Queue &queue) { enqueue(queue, CL_COMMAND_MARKER, {}, {waitCount, waits, event}); });
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue handle, cl_uint waitCount, const cl_event *waits,
                                    cl_event *event) {
  return guard(handle, [&](Queue &queue) { enqueue(queue, CL_COMMAND_BARRIER, {}, {waitCount, waits, event}); });
}

cl_int clEnqueueMarker(cl_command_queue handle, cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    require(event, CL_INVALID_VALUE, "there is no room for the event");
    enqueue(queue, CL_COMMAND_MARKER, {}, {.event = event});
  });
}

cl_int clEnqueueBarrier(cl_command_queue handle) { return clEnqueueBarrierWithWaitList(handle, 0, nullptr, nullptr); }

cl_int clEnqueueWaitForEvents(cl_command_queue handle, cl_uint count, const cl_event *events) {
  return guard(handle, [&](Queue &queue) {
    queue.enqueue(CL_COMMAND_BARRIER, {},
                  resolveEvents(queue.context(), requiredList(count, events, "events"), CL_INVALID_EVENT));
  });
}
