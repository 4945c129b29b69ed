#pragma once

#include "devices/command.h"
#include "devices/proxy/vendor.h"

#include <map>

namespace weft::proxy {

/// A buffer of the vendor's. Any thread may call any method.
class Memory final : public driver::Memory {
public:
  Memory(const Vendor &vendor, size_t size);
  /// Over shared virtual memory, which gives it an address. `owner` keeps that memory.
  Memory(const Vendor &vendor, void *shared, size_t size, std::shared_ptr<void> owner = {});

  uint64_t address() const override { return address_; }
  cl_mem buffer() const { return buffer_.get(); }
  /// A buffer of just these bytes.
  Handle<cl_mem> window(uint64_t offset, uint64_t size) const;

private:
  const Vendor &vendor_;
  const uint64_t address_ = 0, size_;
  const std::shared_ptr<void> owner_;
  const Handle<cl_mem> buffer_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<uint64_t, uint64_t>, Handle<cl_mem>> windows_; ///< By offset and size.
};

/// `flags` are those of clSVMAlloc.
std::unique_ptr<Memory> allocateShared(Vendor &vendor, size_t size, cl_svm_mem_flags flags);

inline const Memory &memoryOf(const driver::Endpoint &endpoint) {
  return static_cast<const Memory &>(*endpoint.memory);
}

} // namespace weft::proxy
