// Validation that several chapters of the API share.
#pragma once

#include "CL/api/handles.h"

#include <bit>

namespace weft {

/// An array that must be given exactly when its count is not zero.
template <class T>
std::span<T> optionalList(cl_uint count, T *items, const char *what, cl_int code = CL_INVALID_VALUE) {
  require((count != 0) == (items != nullptr), code, "the list of {} is {}, but its count is {}", what,
          items ? "given" : "null", count);
  return {items, count};
}

template <class T> std::span<T> requiredList(cl_uint count, T *items, const char *what) {
  require(count && items, CL_INVALID_VALUE, "the list of {} is null or empty", what);
  return {items, count};
}

template <class Function> void checkCallback(Function *callback, const void *userData) {
  require(callback || !userData, CL_INVALID_VALUE, "there is user data but no callback");
}

template <class Function> void requireCallback(Function *callback) {
  require(callback != nullptr, CL_INVALID_VALUE, "the callback is null");
}

/// Passes each name and value of a zero-terminated list to `accept`. Returns the list with its terminator, as queries
/// report it, or nothing for null. Throws `code` if a name comes twice. Each name in `listed` has several values, which
/// end with a zero of their own; `accept` gets those through `listedValues`.
template <class T, class Accept>
std::vector<T> readProperties(const T *list, cl_int code, Accept accept,
                              std::initializer_list<std::type_identity_t<T>> listed = {}) {
  if (!list) return {};
  std::vector<T> names;
  const T *entry = list;
  for (; *entry; ++entry) {
    const T name = *entry++;
    require(!std::ranges::count(names, name), code, "property {:#x} is given twice", name);
    names.push_back(name);
    const bool isListed = std::ranges::count(listed, name);
    accept(name, isListed ? std::bit_cast<T>(entry) : *entry);
    while (isListed && *entry) ++entry;
  }
  return {list, entry + 1};
}

template <class T> std::span<const T> listedValues(cl_properties value) {
  const T *first = std::bit_cast<const T *>(value), *end = first;
  while (*end) ++end;
  return {first, end};
}

/// The devices without repeats.
Devices resolveDevices(std::span<const cl_device_id> handles);
/// Also throws unless each is among `allowed`.
Devices resolveDevices(std::span<const cl_device_id> handles, const Devices &allowed);

/// The devices that a `cl_device_type` selects. Throws if there are none.
Devices devicesOfType(Platform &platform, cl_device_type type);

/// Throws unless one of the devices has images.
void requireImages(const Context &context);

/// Throws unless one of the devices has shared virtual memory.
void requireSharedMemory(const Context &context);

/// Throws `code` for an invalid event.
Events resolveEvents(const Context &context, std::span<const cl_event> handles, cl_int code);

/// For a call that has waited for an event which failed. `fault` is what `Event::markReported` gave.
[[noreturn]] void failForEvent(const Error *fault);

/// The arguments that end every `clEnqueue*` call.
struct Ordering {
  cl_uint waitCount = 0;
  const cl_event *waits = nullptr;
  cl_event *event = nullptr;
  cl_bool blocking = CL_FALSE;

  Events waitList(const Queue &queue) const;
};

/// Checks the wait list, enqueues, and waits if asked to. The application gets the event only if all that succeeds.
void enqueue(Queue &queue, cl_command_type type, Work &&work, const Ordering &ordering);

} // namespace weft
