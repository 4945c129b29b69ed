#pragma once

#include "binary/check_abi.h"
#include "devices/common/shadow_memory.h"

#include <vector>

namespace weft::cpu {

/// Records the writes of one thread's part of a checked launch, and finds its reads of what nothing has written.
class UnwrittenReads {
public:
  /// Notes an access that is about to be made. True if it uses bytes of which none has been written. One written byte
  /// is enough, because a structure or a vector of three is read with its padding.
  bool visit(const abi::Site &site, Interval bytes);

  /// True if nothing has written any of an image's bytes. A sampler also reads pixels that have no effect on its
  /// result, so only that is sure to be a fault.
  bool isBlank(Interval image);

private:
  driver::Shadow *shadowAt(uint64_t address);

  /// The last answers of `Shadow::at`, which takes a lock that all threads share.
  std::array<driver::Shadow::Found, 16> recent_;
  size_t lookups_ = 0;
  std::vector<uint64_t> writtenImages_; ///< Their first addresses.
};

} // namespace weft::cpu
