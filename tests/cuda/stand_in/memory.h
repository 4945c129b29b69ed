#pragma once

#include "cuda/stand_in/failure.h"

#include <map>
#include <set>
#include <span>

namespace stand_in {

enum class MemoryKind { Device, Managed, Pinned };

/// The one address space of all GPUs. An address of device memory leads to pages that the host cannot touch.
class Memory {
public:
  static constexpr size_t bytesPerGpu = size_t{1} << 30;

  /// The contents are not zeros. Unless `peers` is null, it has the other GPUs that may reach device memory.
  Address allocate(int gpu, size_t size, MemoryKind kind, const std::set<int> *peers = nullptr);
  /// No GPU reaches it meanwhile.
  void setPending(Address address, bool isPending) { allocations_.at(address).isPending = isPending; }
  bool isManaged(Address address, size_t size) const;
  void free(Address address, bool isPinned);

  /// Whether the address is in memory that was ever allocated here.
  bool knows(Address address) const;
  /// Throws unless the GPU can reach all the bytes.
  std::byte *reach(int gpu, Address address, size_t size) const;

  size_t usedBy(int gpu) const;

private:
  struct Allocation {
    int gpu;
    MemoryKind kind;
    size_t size;
    std::byte *bytes; ///< Null once it is freed. Its addresses are not used again.
    const std::set<int> *peers;
    bool isPending = false;
  };

  std::map<Address, Allocation, std::greater<>> allocations_;
  std::map<int, size_t> used_;
};

} // namespace stand_in
