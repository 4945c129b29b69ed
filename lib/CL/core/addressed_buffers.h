#pragma once

#include "CL/core/device.h"

#include <map>

namespace weft {

class MemoryObject;

/// A context's buffers whose addresses the application may pass to kernels. Any thread may call any method.
class AddressedBuffers {
public:
  /// Allocates the buffer on each of its context's devices, and returns the addresses. It is not kept alive.
  std::vector<uint64_t> add(MemoryObject &buffer);
  void remove(const MemoryObject &buffer, std::span<const uint64_t> addresses) noexcept;

  /// The buffer that has the address on the device, or ends there. Null if there is none.
  Ref<MemoryObject> find(const Device &device, uint64_t address) const;

private:
  using Key = std::pair<const Device *, uint64_t>;

  mutable std::mutex mutex_;
  /// By their starts, downwards. Buffers over the application's memory may have the same.
  std::multimap<Key, MemoryObject *, std::greater<>> buffers_;
};

} // namespace weft
