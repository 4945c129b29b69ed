#include "devices/proxy/vendor.h"

namespace weft::proxy {

Vendor::Vendor(cl_device_id device) : api(dispatchOf(device)), device(device) {
  cl_platform_id platform = nullptr;
  check(
      api.clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), static_cast<void *>(&platform), nullptr),
      "find a device's platform");
  const std::array<cl_context_properties, 3> properties{CL_CONTEXT_PLATFORM, reinterpret_cast<intptr_t>(platform)};
  cl_int code = CL_SUCCESS;
  context = api.clCreateContext(properties.data(), 1, &device, hear, this, &code);
  check(code, "create a context");
}

void Vendor::hear(const char *message, const void *, size_t, void *self) try {
  constexpr size_t keptBytes = 16 << 10;
  auto &vendor = *static_cast<Vendor *>(self);
  std::lock_guard lock(vendor.mutex_);
  vendor.message_ = std::string_view(message).substr(0, keptBytes);
} catch (const std::bad_alloc &) {
  return; // The error code will have to do.
}

void Vendor::check(cl_int code, const char *action) const {
  if (code == CL_SUCCESS) return;
  std::lock_guard lock(mutex_);
  const std::string message = std::exchange(message_, {});
  fail(code < 0 ? code : CL_OUT_OF_RESOURCES, "cannot {}: the driver gave error {}{}{}", action, code,
       message.empty() ? "" : ", and last said: ", message);
}

Vendor::Pointers Vendor::sharedPointers() const {
  std::lock_guard lock(mutex_);
  if (!listed_ && !shared_.empty()) listed_ = std::make_shared<std::vector<void *>>(shared_);
  return listed_;
}

void Vendor::addShared(void *block) {
  std::lock_guard lock(mutex_);
  shared_.push_back(block);
  listed_ = nullptr;
}

void Vendor::removeShared(void *block) {
  std::lock_guard lock(mutex_);
  std::erase(shared_, block);
  listed_ = nullptr;
}

} // namespace weft::proxy
