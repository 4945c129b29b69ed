#pragma once

#include "CL/core/memory_object.h"

namespace weft {

/// A command's use of part of a memory object.
struct Use {
  Ref<MemoryObject> memory;
  Interval bytes;
  Access access = Access::Read;
  bool onHost = false; ///< The host's copy must be valid, and not the device's.
};

/// The bytes between the rows of an overwritten region must survive.
inline Access accessToBounds(const Region &region, Access access) {
  return access == Access::Overwrite && region.hasGaps() ? Access::Write : access;
}

/// A validated command, with the objects that must outlive it.
struct Work {
  driver::Command command;
  SmallVector<Use, 6> uses;
  Ref<driver::Program> program;
  std::shared_ptr<const void> state; ///< What a `HostCall` or a `Replay` points into.
  /// Hears that the command has failed, with its `Event::fault`.
  void (*failed)(const void *state, const Error *fault) = nullptr;
  bool isAwaited = true; ///< False if the application has no event for it, and does not block on it.
  std::string kernel;    ///< The name of a launch, while there is a trace.

  /// Notes that the command touches a region of the object, and tells where the device finds that region.
  driver::Endpoint use(MemoryObject &memory, Device &device, const Region &region, Access access) {
    uses.append({memory, region.bounds(), accessToBounds(region, access)});
    return memory.locate(device, region);
  }

  /// The same for the host's copy.
  void useOnHost(MemoryObject &memory, const Region &region, Access access) {
    uses.append({memory, region.bounds(), accessToBounds(region, access), true});
    if (access != Access::Read)
      driver::exposeToHost(region.shifted(reinterpret_cast<uintptr_t>(memory.host())).bounds());
  }

  void clear() {
    uses.clear();
    program = {};
    state = nullptr;
    failed = nullptr;
  }
};

} // namespace weft
