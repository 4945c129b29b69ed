#pragma once

#include "binary/launch_abi.h"
#include "support/host_memory.h"
#include "support/region.h"

namespace weft::cpu {

/// What one thread needs to run kernels: local and scratch memory, and a stack, since an application's thread may have
/// very little. All of it is kept, but for a large block that launches no longer need.
class Workspace {
public:
  struct Memory {
    std::byte *local, *scratch;
  };
  Memory memoryFor(const abi::Launch &launch);
  /// Whether `memoryFor` succeeds.
  bool canHold(const abi::Launch &launch);

  /// Allocates what most kernels need, if there is room.
  void prepare();

  bool isLarge() const;
  /// Frees a large block unless a launch has needed most of it since the last call.
  void trim();

  /// Runs `groups` with the default floating-point controls, and leaves the thread's own as they were.
  void run(abi::Entry entry, const abi::Launch &launch, Interval groups);

private:
  Pages stack_;
  HostMemory memory_;
  uint64_t neededBytes_ = 0; ///< The most since the last `trim`.
};

} // namespace weft::cpu
