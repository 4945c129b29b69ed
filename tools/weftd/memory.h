#pragma once

#include "devices/common/shadow_memory.h"
#include "weftd/options.h"

namespace weftd {

/// What a command names, kept until the command has ended, whatever the client releases meanwhile.
using Kept = std::vector<std::shared_ptr<const void>>;

/// A session's buffers and shared virtual memory, by the addresses that the client uses.
class Memory {
public:
  Memory(driver::Device &device, uint64_t limit) : device_(device), limit_(limit) {}

  /// The kinds of shared virtual memory that `reserve` can make, as the client is told.
  cl_device_svm_capabilities sharing() const;

  /// The memory is allocated at its first use, so that a command can report a failure. An address that is known stays
  /// as it is.
  void declare(const Allocate &allocation);
  /// See `Reserve`. Returns the address.
  uint64_t reserve(const Allocate &allocation);
  /// Ignores what it does not know.
  void release(uint64_t address);

  /// Throws unless the region is inside one allocation.
  driver::Endpoint locate(const Region &region, Kept &kept);

  /// As `Launch::sharedBlocks`.
  std::shared_ptr<const std::vector<weft::Interval>> sharedBlocks() const;

private:
  struct Block {
    uint64_t size = 0;
    bool isAllocated = false;
    std::unique_ptr<driver::Memory> memory; ///< Null for `pages`.
    weft::Pages pages{nullptr, {}};
    uint64_t offset = 0; ///< Of the first byte in `memory`, or else its address.
    std::optional<driver::ShadowedMemory> shadow;
  };

  void checkRoom(uint64_t size) const;
  void account(Block &block);

  driver::Device &device_;
  const uint64_t limit_;
  uint64_t used_ = 0;
  std::map<uint64_t, std::shared_ptr<Block>> blocks_;
};

} // namespace weftd
