// Pipes, and what a kernel on the CPU asks of its driver. lib/kernel/cpu has the same structures in OpenCL C. Like
// launch_abi.h, this may change between releases.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace weft::abi {

/// The start of a pipe's memory. A ring of packets follows, whose number is a power of two.
struct PipeHeader {
  /// Readers and writers each have one. It counts packets since the pipe was made.
  struct alignas(128) End {
    int64_t credit = 0; ///< How many more this end may reserve.
    uint64_t reserved = 0, committed = 0, published = 0;
  };

  uint32_t packetBytes, maxPackets, ringMask;
  End reading, writing;
};

/// A `queue_t` is the queue's size in bytes, with a number of its own in the bits from this one up. Zero is none.
inline constexpr unsigned queueNumberShift = 32;

inline constexpr uint64_t nullEvent = UINT64_MAX;

/// An `ndrange_t`. A local size of zero leaves the choice to the driver.
struct NdRange {
  uint32_t dimensions;
  std::array<uint64_t, 3> offset, global, local;
};

/// A call of `enqueue_kernel`, or without a range, of `enqueue_marker`.
struct EnqueueCall {
  uint64_t queue;
  uint64_t kernel; ///< Among `Module::kernels`.
  const NdRange *range;
  const std::byte *block;
  const uint64_t *localBytes; ///< For each `local` argument of the kernel.
  const uint64_t *waits;
  uint64_t *event;
  uint64_t waitCount;
};

/// With the meaning of the two operands.
enum class Service : uint32_t {
  Clock,
  DefaultQueue,
  Enqueue,      ///< The address of an `EnqueueCall`.
  MaxGroupSize, ///< A kernel, as for the next two.
  SubGroupSize,
  SubGroupCount, ///< And the address of an `NdRange`.
  CreateUserEvent,
  RetainEvent, ///< An event, as for all that follow.
  ReleaseEvent,
  IsValidEvent,
  SetEventStatus, ///< And the status.
  CaptureTimes,   ///< And the address of two `ulong`s.
};

/// Several threads call it at once.
using Serve = uint64_t (*)(void *caller, Service service, uint64_t first, uint64_t second);

} // namespace weft::abi
