#include "CL/api/answer.h"
#include "CL/api/checks.h"
#include "CL/api/guard.h"

#include <bit>

using namespace weft;

namespace {

using ErrorCallback = void(CL_CALLBACK *)(const char *, const void *, size_t, void *);

std::vector<cl_context_properties> checkedProperties(const cl_context_properties *list) {
  return readProperties(list, CL_INVALID_PROPERTY, [](cl_context_properties name, cl_context_properties value) {
    if (name == CL_CONTEXT_PLATFORM)
      resolve(std::bit_cast<cl_platform_id>(value));
    else
      require(name == CL_CONTEXT_INTEROP_USER_SYNC && (value == CL_TRUE || value == CL_FALSE), CL_INVALID_PROPERTY,
              "context property {:#x} with value {:#x} is not supported", name, value);
  });
}

Devices availableDevices(Platform &platform, cl_device_type type) {
  Devices devices = devicesOfType(platform, type);
  // If it is the only one, the context says why it is not available.
  if (devices.size() > 1) std::erase_if(devices, [](Device *device) { return !device->isAvailable(); });
  require(!devices.empty(), CL_DEVICE_NOT_AVAILABLE, "no device of type {:#x} is available", type);
  return devices;
}

template <class ChooseDevices>
cl_context createContext(const cl_context_properties *list, ErrorCallback notify, void *userData,
                         ChooseDevices choose) {
  std::vector<cl_context_properties> properties = checkedProperties(list);
  checkCallback(notify, userData);
  Context::ErrorCallback callback;
  if (notify) callback = [=](const char *message) { notify(message, nullptr, 0, userData); };
  return publish<cl_context>(makeRef<Context>(choose(), std::move(properties), std::move(callback)));
}

} // namespace

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
                           ErrorCallback notify, void *userData, cl_int *status) {
  return guard(AnyPlatform{}, status, [&](Platform &) {
    return createContext(properties, notify, userData,
                         [&] { return resolveDevices(requiredList(count, devices, "devices")); });
  });
}

cl_context clCreateContextFromType(const cl_context_properties *properties, cl_device_type type, ErrorCallback notify,
                                   void *userData, cl_int *status) {
  return guard(AnyPlatform{}, status, [&](Platform &platform) {
    return createContext(properties, notify, userData, [&] { return availableDevices(platform, type); });
  });
}

cl_int clRetainContext(cl_context handle) { return retain(handle); }

cl_int clReleaseContext(cl_context handle) { return release(handle); }

cl_int clGetContextInfo(cl_context handle, cl_context_info name, size_t capacity, void *value, size_t *size) {
  return guard(handle, [&](Context &context) {
    Answer answer(capacity, value, size);
    switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT: return answer.set<cl_uint>(context.referenceCount());
    case CL_CONTEXT_NUM_DEVICES: return answer.set<cl_uint>(context.devices().size());
    case CL_CONTEXT_DEVICES: return answer.setArray<cl_device_id>(handlesOf(context.devices()));
    case CL_CONTEXT_PROPERTIES: return answer.setArray<cl_context_properties>(context.properties());
    default: unknownQuery(name);
    }
  });
}

cl_int clSetContextDestructorCallback(cl_context handle, void(CL_CALLBACK *notify)(cl_context, void *),
                                      void *userData) {
  return guard(handle, [&](Context &context) {
    requireCallback(notify);
    context.destructorCallbacks().add([=] { notify(handle, userData); });
  });
}
