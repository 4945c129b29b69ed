#include "devices/proxy/memory.h"

namespace weft::proxy {
namespace {

/// Core does not say when a sub-buffer goes, so all windows are released once there are more than this.
constexpr size_t keptWindows = 1024;

Handle<cl_mem> createBuffer(const Vendor &vendor, size_t size, void *shared) {
  return vendor.create("allocate a buffer", vendor.api.clReleaseMemObject, vendor.api.clCreateBuffer, vendor.context,
                       shared ? CL_MEM_USE_HOST_PTR : CL_MEM_READ_WRITE, size, shared);
}

} // namespace

Memory::Memory(const Vendor &vendor, size_t size)
    : vendor_(vendor), size_(size), buffer_(createBuffer(vendor, size, nullptr)) {}

Memory::Memory(const Vendor &vendor, void *shared, size_t size, std::shared_ptr<void> owner)
    : vendor_(vendor), address_(reinterpret_cast<uintptr_t>(shared)), size_(size), owner_(std::move(owner)),
      buffer_(createBuffer(vendor, size, shared)) {}

Handle<cl_mem> Memory::window(uint64_t offset, uint64_t size) const {
  if (size == size_) return buffer_;
  std::lock_guard lock(mutex_);
  if (windows_.size() > keptWindows) windows_.clear();
  Handle<cl_mem> &window = windows_[{offset, size}];
  const cl_buffer_region region{offset, size};
  if (!window)
    window = vendor_.create("make a sub-buffer", vendor_.api.clReleaseMemObject, vendor_.api.clCreateSubBuffer,
                            buffer(), 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  return window;
}

std::unique_ptr<Memory> allocateShared(Vendor &vendor, size_t size, cl_svm_mem_flags flags) {
  void *block = vendor.api.clSVMAlloc(vendor.context, CL_MEM_READ_WRITE | flags, size, 0);
  require(block, CL_MEM_OBJECT_ALLOCATION_FAILURE, "the device has no {} bytes of shared virtual memory", size);
  std::shared_ptr<void> owner(block, [&vendor](void *start) {
    vendor.removeShared(start);
    vendor.api.clSVMFree(vendor.context, start);
  });
  vendor.addShared(block);
  return std::make_unique<Memory>(vendor, block, size, std::move(owner));
}

} // namespace weft::proxy
