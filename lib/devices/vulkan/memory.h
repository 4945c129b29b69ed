// Buffers, which Vulkan Memory Allocator places in a few large blocks.
#pragma once

#include "devices/command.h"
#include "devices/vulkan/adapter.h"

// NOLINTBEGIN(readability-identifier-naming): these are the allocator's names.
struct VmaAllocator_T;
struct VmaAllocation_T;
// NOLINTEND(readability-identifier-naming)

namespace weft::vulkan {

struct Allocator {
  Allocator(const Adapter &adapter, VkDevice device);

  VkDevice device;
  std::shared_ptr<VmaAllocator_T> handle;
};

class Memory final : public driver::Memory {
public:
  enum class Place {
    Device,   ///< Mapped only if the host can use it as fast as its own memory.
    Upload,   ///< The host writes it, and reads it only slowly.
    Download, ///< The host reads and writes it.
  };

  /// Throws CL_MEM_OBJECT_ALLOCATION_FAILURE.
  Memory(const Allocator &allocator, Place place, size_t size);
  Memory(const Memory &) = delete;
  ~Memory() override;

  uint64_t address() const override { return address_; }
  VkBuffer buffer() const { return buffer_; }
  /// Of the first byte in that buffer.
  uint64_t offset() const { return offset_; }
  /// Null unless it is mapped. It needs no flushing.
  std::byte *host() const { return host_; }

private:
  const Allocator &allocator_;
  VkBuffer buffer_ = nullptr;
  VmaAllocation_T *allocation_ = nullptr;
  uint64_t address_ = 0, offset_ = 0;
  std::byte *host_ = nullptr;
};

inline const Memory &memoryOf(const driver::Endpoint &endpoint) {
  return static_cast<const Memory &>(*endpoint.memory);
}

} // namespace weft::vulkan
