#pragma once

#include "devices/abilities.h"
#include "devices/vulkan/gpu.h"

#include <deque>

namespace weft::vulkan {

/// A Vulkan command buffer, and the memory that its commands read. Each command waits for all before it on the queue.
/// One thread at a time may use it.
class Recording {
public:
  /// A secondary one is for a graph, and may be pending several times at once.
  Recording(const Gpu &gpu, VkCommandBufferLevel level);

  VkCommandBuffer commands() const { return commands_; }

  /// Forgets what it had, none of which may still be pending.
  void begin();
  void end();

  /// It must not involve the host's memory. `printRecords` is for a kernel that prints.
  void add(const driver::Command &command, uint64_t printRecords = 0);

  /// Makes what follows wait for all that has come before, and shows that to the host.
  void barrier();

  /// A copy of the bytes, at most 64 KiB, that lives until the next `begin`.
  driver::Endpoint upload(std::span<const std::byte> bytes);

private:
  void copy(const driver::Endpoint &source, const driver::Endpoint &target);
  void fill(const driver::Fill &fill);

  const Gpu &gpu_;
  const VkCommandBufferLevel level_;
  const Owned<VkCommandPool> pool_;
  VkCommandBuffer commands_ = nullptr;
  std::deque<Memory> blocks_;
  uint64_t usedBytes_ = 0; ///< Of the last block.
};

/// The commands of an OpenCL command buffer, in their order.
struct Graph final : driver::Graph {
  Graph(const Gpu &gpu, std::span<const driver::Node> nodes);

  Recording recording;
};

} // namespace weft::vulkan
