#include "CL/core/shared_memory.h"

#include "support/arithmetic.h"
#include "support/error.h"

namespace weft {

void *SharedMemory::allocate(size_t size, size_t alignment) {
  alignment = std::max(alignment, HostMemory::alignment);
  HostMemory memory(saturatingAdd(size, alignment - HostMemory::alignment));
  void *start = memory.data();
  size_t room = memory.size();
  std::align(alignment, size, start, room);
  std::lock_guard lock(mutex_);
  blocks_.emplace(reinterpret_cast<uintptr_t>(start), Block{std::move(memory), size});
  return start;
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
