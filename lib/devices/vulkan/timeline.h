// All streams of a GPU share one Vulkan queue. Their commands go into the open batch, which is submitted when it is
// full, flushed or awaited. Each batch then sets a timeline semaphore to its number.
#pragma once

#include "devices/common/gpu_stream.h"
#include "devices/vulkan/recording.h"

namespace weft::vulkan {

/// Any thread may call any method.
class Timeline {
public:
  explicit Timeline(const Gpu &gpu);

  /// The command runs after all that were issued before it.
  std::unique_ptr<driver::Issued> issue(const driver::Command &command, bool isTimed = false,
                                        uint64_t printRecords = 0);
  void flush() noexcept;
  /// Blocks until all that has been issued has ended.
  void drain();

private:
  struct Batch;
  class Ticket;

  std::shared_ptr<Batch> takeBatch();
  void submit() noexcept;
  void await(const Batch &batch);

  const Gpu &gpu_;
  const Owned<VkSemaphore> semaphore_;
  VkQueue queue_ = nullptr;
  std::mutex mutex_;
  std::shared_ptr<Batch> open_;
  std::deque<std::shared_ptr<Batch>> submitted_; ///< The oldest is used again once it has ended and nobody holds it.
  uint64_t lastNumber_ = 0, endedNumber_ = 0;
};

} // namespace weft::vulkan
