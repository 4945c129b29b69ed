#include "CL/core/shared_memory.h"

#include "support/arithmetic.h"
#include "support/error.h"
#include "support/host_memory.h"

#include <bit>

namespace weft {

SharedMemory::SharedMemory(const Devices &devices) {
  for (Device *device : devices)
    if (device->capabilities().sharedVirtualMemory && !device->capabilities().sharesHostMemory) provider_ = device;
}

void *SharedMemory::allocate(size_t size, size_t alignment) {
  alignment = std::max(alignment, HostMemory::alignment);
  size_t room = saturatingAdd(size, alignment - HostMemory::alignment);
  Block block{.size = size};
  uintptr_t start = 0;
  if (provider_) {
    std::shared_ptr memory = provider_->driver().allocateShared(room);
    start = memory->address();
    block.memory = memory;
  } else {
    auto memory = std::make_shared<HostMemory>(room);
    start = reinterpret_cast<uintptr_t>(memory->data());
    block.memory = memory;
  }
  start = roundUp(start, alignment);
  std::lock_guard lock(mutex_);
  blocks_.emplace(start, std::move(block));
  return std::bit_cast<void *>(start);
}

void SharedMemory::free(const void *pointer) {
  std::lock_guard lock(mutex_);
  require(!pointer || blocks_.erase(reinterpret_cast<uintptr_t>(pointer)), CL_INVALID_VALUE,
          "{} is not the start of shared virtual memory of this context", pointer);
}

size_t SharedMemory::bytesFrom(const void *pointer) const {
  auto address = reinterpret_cast<uintptr_t>(pointer);
  std::lock_guard lock(mutex_);
  auto after = blocks_.upper_bound(address);
  if (after == blocks_.begin()) return 0;
  const auto &[start, block] = *std::prev(after);
  return block.size - std::min(address - start, block.size);
}

} // namespace weft
