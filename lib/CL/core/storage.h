#pragma once

#include "CL/core/context.h"
#include "devices/common/shadow_memory.h"
#include "support/host_memory.h"

#include <list>
#include <map>

namespace weft {

class Event;
using Events = SmallVector<Ref<Event>, 3>;

enum class Access : uint8_t { Read, Write, Overwrite };

/// The bytes of a memory object and those made from it: a copy on the host, one on each device that has its own memory,
/// and a record of which copies are valid where.
class Storage {
public:
  /// The devices of a context that can have their own memory: one bit of a mask each, beside the host's.
  static constexpr size_t maxDiscreteDevices = 63;

  /// Not a flag of OpenCL: the given memory is a new block of shared virtual memory.
  static constexpr cl_mem_flags sharedBlockFlag = cl_mem_flags{1} << 63;

  /// Of the flags, only those about the host's memory matter. A copy of `given` may leave a tail undefined.
  Storage(Context &context, size_t size, cl_mem_flags flags, std::span<std::byte> given);
  ~Storage();

  std::byte *host() const { return host_; }

  /// Allocates the device's copy if this is its first use.
  driver::Endpoint locate(Device &device, const Region &region);

  // Only before any use.
  /// Allocates each device's copy, at an address that its kernels see.
  void allocateAddressed();
  void adopt(const Device &device, std::shared_ptr<driver::Memory> memory) {
    replicaOn(&device)->memory = std::move(memory);
  }

  /// Readies `bytes` for a command that is about to be submitted, on `device` or, if that is null, on the host. Any
  /// copying follows the first `waits` of the command's `prerequisites`, and is added behind them.
  void acquire(const Device *device, Interval bytes, Access access, Events &prerequisites, size_t waits);

  /// True if `acquire` would copy nothing.
  bool isValidOn(const Device *device, Interval bytes);

private:
  using Places = uint64_t;

  struct Replica {
    Device *device;
    std::shared_ptr<driver::Memory> memory;
    std::unique_ptr<driver::ShadowedMemory> shadow;
  };

  struct Transfer {
    Ref<Event> event;
    Interval bytes;
    Places source, target;
  };

  Replica *replicaOn(const Device *device);
  void install(Replica &replica, std::unique_ptr<driver::Memory> memory) const;
  Places place(const Replica *replica) const;
  std::map<uint64_t, Places>::iterator splitAt(uint64_t position);
  /// Joins neighbours that are valid in the same places, among the segments that start in `bytes` or at their end.
  void mergeSegments(Interval bytes);
  /// Null stands for the host.
  Ref<Event> planTransfer(const Replica *source, const Replica *target, Interval bytes,
                          std::span<const Ref<Event>> waits);
  void forgetEndedTransfers();

  Context &context_;
  const size_t size_;
  HostMemory owned_;
  std::unique_ptr<driver::Memory> pinned_; ///< In place of `owned_`.
  std::byte *host_;
  std::optional<driver::ShadowedMemory> shadow_; ///< Of the host's copy. If it has one, so has each other copy.
  std::vector<Replica> replicas_; ///< Empty if all devices share the host's memory; nothing is tracked then.

  std::mutex mutex_;
  std::map<uint64_t, Places> valid_; ///< Where the bytes from each key up to the next are valid, or soon will be.
  Places complete_ = 0; ///< Places that are known to have all bytes, which spares a reader the walk over `valid_`.
  std::list<Transfer> transfers_; ///< Not yet seen to end. Each follows the one before.
};

} // namespace weft
