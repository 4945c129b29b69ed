#pragma once

#include "devices/command.h"
#include "devices/cuda/gpu.h"

#include <span>

namespace weft::cuda {

/// Copies and fills on one stream. The GPU's context must be current.
class Transfers {
public:
  Transfers(Gpu &gpu, StreamHandle stream);

  /// These two only enqueue, so they take no pageable memory.
  void enqueueCopy(Region source, Region target) const;
  void enqueueFill(const driver::Fill &fill) const;

  /// From pageable memory if `isUpload`, and otherwise to it. Returns when the copy has ended. One thread at a time may
  /// call it.
  void stage(Region source, Region target, bool isUpload);

private:
  struct Buffer {
    OwnedPinnedMemory memory;
    OwnedEvent idle;
  };
  /// A thread fills or empties one while the GPU works on the other.
  using BufferPair = std::array<Buffer, 2>;

  struct StagedCopy;

  void allocate(BufferPair &buffers) const;
  void stagePieces(StagedCopy &copy, BufferPair &buffers) const;

  Gpu &gpu_;
  const StreamHandle stream_;
  const uint64_t maxPitch_;
  /// One thread copies at a fifth of the rate of PCIe 5, so several share a long transfer.
  std::array<BufferPair, 4> buffers_;
};

/// For a few bytes, outside all queues. Returns when the copy has ended.
void copyNow(Gpu &gpu, Address target, Address source, size_t size);

inline Address addressOf(const void *host) { return reinterpret_cast<uintptr_t>(host); }

} // namespace weft::cuda
