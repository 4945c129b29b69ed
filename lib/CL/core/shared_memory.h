#pragma once

#include "CL/core/device.h"

#include <cstdint>
#include <map>
#include <mutex>

namespace weft {

/// A context's blocks of shared virtual memory. Any thread may call any method.
class SharedMemory {
public:
  explicit SharedMemory(const Devices &devices);

  /// `alignment` is a power of two, or zero for that of the largest type.
  void *allocate(size_t size, size_t alignment);
  /// Throws unless `allocate` gave the pointer. Null does nothing.
  void free(const void *pointer);

  /// The bytes from `pointer` to the end of its block, or zero if it is in none.
  size_t bytesFrom(const void *pointer) const;

private:
  struct Block {
    std::shared_ptr<void> memory;
    size_t size; ///< As it was asked for.
  };

  /// A device that cannot reach ordinary memory of the host, and so provides the blocks. Or null.
  Device *provider_ = nullptr;
  mutable std::mutex mutex_;
  std::map<uintptr_t, Block> blocks_; ///< By the address that was given out.
};

} // namespace weft
