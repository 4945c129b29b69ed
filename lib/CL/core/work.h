#pragma once

#include "CL/core/buffer.h"

namespace weft {

/// A command's use of part of a buffer.
struct Use {
  Ref<Buffer> buffer;
  Interval bytes;
  Access access = Access::Read;
  bool onHost = false; ///< The host's copy must be valid, and not the device's.
};

/// A validated command, with the objects that must outlive it.
struct Work {
  driver::Command command;
  SmallVector<Use, 6> uses;
  Ref<driver::Program> program;

  /// Notes that the command touches a region of the buffer, and tells where the device finds that region.
  driver::Endpoint use(Buffer &buffer, Device &device, const Region &region, Access access) {
    // The bytes between the rows of an overwritten region must survive.
    if (access == Access::Overwrite && region.hasGaps()) access = Access::Write;
    uses.append({buffer, region.bounds(), access});
    return buffer.locate(device, region);
  }

  void clear() {
    uses.clear();
    program = {};
  }
};

} // namespace weft
