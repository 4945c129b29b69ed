// cl_khr_semaphore, and cl_khr_external_semaphore with file descriptors.
#include "CL/api/answer.h"
#include "CL/api/checks.h"
#include "CL/api/guard.h"

using namespace weft;

namespace {

struct SemaphoreWishes {
  void accept(cl_properties name, cl_properties value) {
    switch (name) {
    case CL_SEMAPHORE_TYPE_KHR:
      hasType = true;
      return require(value == CL_SEMAPHORE_TYPE_BINARY_KHR, CL_INVALID_PROPERTY, "semaphores are only binary");
    case CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR: {
      const std::span devices = listedValues<cl_device_id>(value);
      require(devices.size() == 1, CL_INVALID_DEVICE, "a semaphore is for one device, not {}", devices.size());
      device = resolveDevices(devices, context.devices()).front();
      return;
    }
    case CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR: {
      const std::span types = listedValues<cl_properties>(value);
      require(types.size() <= 1, CL_INVALID_VALUE, "a semaphore is exported as one type, not {}", types.size());
      isExportable = !types.empty();
      return require(!isExportable || types[0] == CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR, CL_INVALID_PROPERTY,
                     "a semaphore is exported only as an opaque file descriptor");
    }
    case CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR: imported = static_cast<int>(value); return;
    default: fail(CL_INVALID_PROPERTY, "{:#x} is not a property of semaphores", name);
    }
  }

  const Context &context;
  bool hasType = false, isExportable = false;
  Device *device = nullptr;
  std::optional<int> imported;
};

cl_int enqueueSemaphores(decltype(&Semaphore::enqueueWait) enqueueOn, cl_command_queue handle, cl_uint count,
                         const cl_semaphore_khr *handles, const Ordering &ordering,
                         const char *call = __builtin_FUNCTION()) {
  auto body = [&](Queue &queue) {
    queue.requireOnHost();
    Semaphore::List semaphores;
    for (cl_semaphore_khr one : requiredList(count, handles, "semaphores")) {
      const Device &device = semaphores.emplace_back(resolve(one))->device();
      require(&device == &queue.device(), CL_INVALID_COMMAND_QUEUE, "the semaphore is for another device");
      resolveIn(queue.context(), one);
    }
    Events waits = ordering.waitList(queue);
    for (const Ref<Event> &earlier : waits)
      if (earlier->status() < 0) failForEvent(earlier->markReported());
    const Ref<Event> event = enqueueOn(queue, std::move(semaphores), std::move(waits));
    if (ordering.event) *ordering.event = publish<cl_event>(event);
  };
  return guard(handle, body, call);
}

} // namespace

cl_semaphore_khr clCreateSemaphoreWithPropertiesKHR(cl_context handle, const cl_semaphore_properties_khr *list,
                                                    cl_int *status) {
  return guard(handle, status, [&](Context &context) {
    SemaphoreWishes wishes{context};
    auto properties = readProperties(list, CL_INVALID_PROPERTY, std::bind_front(&SemaphoreWishes::accept, &wishes),
                                     {CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR, CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR});
    require(wishes.hasType, CL_INVALID_VALUE, "the properties lack the semaphore's type");
    require(wishes.device || context.devices().size() == 1, CL_INVALID_PROPERTY,
            "the context has several devices, so the properties must name one");
    require(!wishes.imported || !wishes.isExportable, CL_INVALID_OPERATION, "an imported semaphore cannot be exported");
    Device &device = wishes.device ? *wishes.device : *context.devices().front();
    using enum Semaphore::Sharing;
    const Semaphore::Sharing sharing = wishes.imported ? Imported : wishes.isExportable ? Exportable : None;
    require(sharing == None || device.hasExternalHandles(), wishes.imported ? CL_INVALID_DEVICE : CL_INVALID_PROPERTY,
            "{} does not share semaphores with other processes", device.capabilities().name);
    return publish<cl_semaphore_khr>(
        makeRef<Semaphore>(context, device, std::move(properties), sharing, wishes.imported.value_or(-1)));
  });
}

cl_int clRetainSemaphoreKHR(cl_semaphore_khr handle) { return retain(handle); }

cl_int clReleaseSemaphoreKHR(cl_semaphore_khr handle) { return release(handle); }

cl_int clEnqueueSignalSemaphoresKHR(cl_command_queue queue, cl_uint count, const cl_semaphore_khr *semaphores,
                                    const cl_semaphore_payload_khr *, cl_uint waitCount, const cl_event *waits,
                                    cl_event *event) {
  return enqueueSemaphores(Semaphore::enqueueSignal, queue, count, semaphores, {waitCount, waits, event});
}

cl_int clEnqueueWaitSemaphoresKHR(cl_command_queue queue, cl_uint count, const cl_semaphore_khr *semaphores,
                                  const cl_semaphore_payload_khr *, cl_uint waitCount, const cl_event *waits,
                                  cl_event *event) {
  return enqueueSemaphores(Semaphore::enqueueWait, queue, count, semaphores, {waitCount, waits, event});
}

cl_int clGetSemaphoreHandleForTypeKHR(cl_semaphore_khr handle, cl_device_id device,
                                      cl_external_semaphore_handle_type_khr type, size_t capacity, void *value,
                                      size_t *size) {
  return guard(handle, [&](Semaphore &semaphore) {
    resolveDevices({&device, 1}, {&semaphore.device()});
    require(semaphore.isExportable() && type == CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR, CL_INVALID_VALUE,
            "the semaphore was not made to be exported as type {:#x}", type);
    const Answer answer(capacity, value, size);
    if (answer.reserve(sizeof(int))) answer.set<int>(semaphore.exportDescriptor());
  });
}

cl_int clGetSemaphoreInfoKHR(cl_semaphore_khr handle, cl_semaphore_info_khr name, size_t capacity, void *value,
                             size_t *size) {
  return guard(handle, [&](Semaphore &semaphore) {
    Answer answer(capacity, value, size);
    switch (name) {
    case CL_SEMAPHORE_CONTEXT_KHR: return answer.set<cl_context>(handleOf<cl_context>(&semaphore.context()));
    case CL_SEMAPHORE_REFERENCE_COUNT_KHR: return answer.set<cl_uint>(semaphore.referenceCount());
    case CL_SEMAPHORE_PROPERTIES_KHR: return answer.setArray<cl_properties>(semaphore.properties());
    case CL_SEMAPHORE_TYPE_KHR: return answer.set<cl_uint>(CL_SEMAPHORE_TYPE_BINARY_KHR);
    case CL_SEMAPHORE_PAYLOAD_KHR: return answer.set<cl_semaphore_payload_khr>(semaphore.isSignaled());
    case CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR:
      return answer.set<cl_device_id>(handleOf<cl_device_id>(&semaphore.device()));
    case CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR:
      return answer.setIf<cl_uint>(semaphore.isExportable(), CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR);
    case CL_SEMAPHORE_EXPORTABLE_KHR: return answer.set<cl_bool>(semaphore.isExportable());
    default: unknownQuery(name);
    }
  });
}
