#pragma once

#include "devices/remote/session.h"

namespace weft::remote {

/// Hands out a session's memory. It keeps count, so that going over the server's limit is refused without a round trip.
/// Any thread may call any method.
class Allocator {
public:
  /// `canPlace`: the server can put shared memory at any free address.
  Allocator(Session &session, uint64_t limit, bool canPlace) : session_(session), limit_(limit), canPlace_(canPlace) {}

  // As in `driver::Device` and its abilities.
  std::unique_ptr<driver::Memory> allocate(size_t size);
  std::unique_ptr<driver::Memory> allocateAddressed(size_t size);
  std::unique_ptr<driver::Memory> allocateShared(size_t size);
  std::unique_ptr<driver::Memory> mirrorShared(uint64_t address, size_t size);

private:
  class Block;

  std::unique_ptr<Block> reserve(uint64_t address, size_t size);

  Session &session_;
  const uint64_t limit_;
  const bool canPlace_;
  std::atomic<uint64_t> nextAddress_ = firstBufferAddress;
  std::mutex mutex_;
  uint64_t used_ = 0;
};

} // namespace weft::remote
