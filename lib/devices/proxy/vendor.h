// A device of another OpenCL driver. Calls go through that driver's dispatch table, since the ICD loader may still be
// starting, or may have been told to show only Weft.
#pragma once

#include "support/error.h"

#include <CL/cl_icd.h>

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

namespace weft::proxy {

/// Owns a reference to one of the vendor's objects.
template <class Raw> using Handle = std::shared_ptr<std::remove_pointer_t<Raw>>;

/// By cl_khr_icd, each object starts with the address of its driver's table.
inline const cl_icd_dispatch &dispatchOf(const void *object) { return **static_cast<cl_icd_dispatch *const *>(object); }

/// The result of a clGet*Info call, whose last three parameters this supplies. Empty if the query is not known.
template <class T> std::vector<T> queryList(auto *function, auto... arguments) {
  size_t size = 0;
  if (function(arguments..., 0, nullptr, &size) != CL_SUCCESS) return {};
  std::vector<T> values(size / sizeof(T));
  if (function(arguments..., values.size() * sizeof(T), values.data(), nullptr) != CL_SUCCESS) return {};
  return values;
}

std::string queryText(auto *function, auto... arguments) {
  const std::vector<char> letters = queryList<char>(function, arguments...);
  return {letters.begin(), std::ranges::find(letters, '\0')};
}

/// It has a context with that one device, and lives as long as the process. Any thread may call any method.
class Vendor {
public:
  explicit Vendor(cl_device_id device);
  Vendor(const Vendor &) = delete;

  /// Throws "cannot `action`: ..." for a failure, with what the driver last told the context's callback.
  void check(cl_int code, const char *action) const;

  /// Calls a clCreate function, supplying its last parameter.
  template <class Raw>
  Handle<Raw> create(const char *action, cl_int (*release)(Raw), auto *function, auto... arguments) const {
    cl_int code = CL_SUCCESS;
    Raw raw = function(arguments..., &code);
    check(code, action);
    return {raw, release};
  }

  /// The blocks of shared virtual memory. The result is another object once they have changed.
  using Pointers = std::shared_ptr<const std::vector<void *>>;
  Pointers sharedPointers() const;
  void addShared(void *block);
  void removeShared(void *block);

  const cl_icd_dispatch &api;
  const cl_device_id device;
  cl_context context = nullptr;

private:
  static void hear(const char *message, const void *, size_t, void *self);

  mutable std::mutex mutex_;
  mutable std::string message_;
  std::vector<void *> shared_;
  mutable Pointers listed_;
};

} // namespace weft::proxy
