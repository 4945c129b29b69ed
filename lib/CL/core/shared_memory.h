#pragma once

#include "CL/core/device.h"
#include "devices/common/shadow_memory.h"

#include <CL/cl_ext.h>

#include <cstdint>
#include <map>
#include <mutex>

namespace weft {

class Context;
class MemoryObject;

/// What cl_intel_unified_shared_memory tells of a block. All types are the same kind of memory.
struct UnifiedUse {
  cl_unified_shared_memory_type_intel type = CL_MEM_TYPE_UNKNOWN_INTEL;
  Device *device = nullptr;
  cl_mem_alloc_flags_intel flags = 0;
};

/// A context's blocks of shared virtual memory. Any thread may call any method.
class SharedMemory {
public:
  explicit SharedMemory(Context &context);
  ~SharedMemory();

  /// `alignment` is a power of two, or zero for that of the largest type. The host needs no mapping to write a block
  /// that `isFineGrained`.
  void *allocate(size_t size, size_t alignment, bool isFineGrained, const UnifiedUse &use = {});
  /// Throws unless `allocate` gave the pointer. Null does nothing.
  void free(const void *pointer);
  /// Throws where `free` would.
  void requireBlock(const void *pointer) const;

  /// The bytes from `pointer` to the end of its block, or zero if it is in none.
  size_t bytesFrom(const void *pointer) const;

  /// The addresses of the block that this one is in.
  std::optional<Interval> blockAt(uint64_t address) const;

  /// The addresses that a kernel may derive from this one: those of the blocks that it is in or just behind. Nothing if
  /// there is none.
  std::optional<Interval> reachOf(uint64_t address) const;

  /// The addresses of all blocks, in order.
  std::shared_ptr<const std::vector<Interval>> blocks() const;

  struct UnifiedBlock {
    const void *start = nullptr;
    size_t size = 0;
    UnifiedUse use;
  };
  /// The default unless the pointer is inside a block that has such a use.
  UnifiedBlock unifiedBlockAt(const void *pointer) const;

  struct Copies {
    Ref<MemoryObject> block;
    uint64_t offset = 0;
  };
  /// If a device copies shared memory: the object that tracks the copies of the block around `address`. Otherwise, or
  /// outside the blocks, null. It does not keep the context alive.
  Copies copiesAt(uint64_t address) const;

private:
  struct Block {
    std::shared_ptr<void> memory;
    size_t size; ///< As it was asked for.
    UnifiedUse use;
    Ref<MemoryObject> copies;
    std::unique_ptr<driver::ShadowedMemory> shadow;
  };

  Ref<MemoryObject> makeCopies(uintptr_t start, size_t size, const std::shared_ptr<driver::Memory> &provided);
  /// The block that the address is in or just behind, and the bytes from there to its end. Needs the lock.
  std::pair<const Block *, size_t> find(uintptr_t address) const;

  Context &context_;
  /// A device that cannot reach ordinary memory of the host, and so provides the blocks. Or null.
  Device *provider_ = nullptr;
  bool isCopied_ = false;
  mutable std::mutex mutex_;
  std::map<uintptr_t, Block> blocks_;                           ///< By the address that was given out.
  mutable std::shared_ptr<const std::vector<Interval>> listed_; ///< What `blocks` gave, until they change.
};

} // namespace weft
