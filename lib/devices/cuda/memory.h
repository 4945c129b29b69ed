// The kinds of memory that CUDA allocates.
#pragma once

#include "devices/cuda/gpu.h"
#include "devices/driver.h"

#include <set>

namespace weft::cuda {

/// A GPU's own memory. It comes from a pool where the GPU has those, since `cuMemFree` waits for all the GPU's work.
/// Any thread may call any method.
class MemoryPool {
public:
  explicit MemoryPool(Gpu &gpu) : gpu_(gpu) {}

  /// Any stream may use the memory at once. None may be using it when it is destroyed.
  std::unique_ptr<driver::Memory> allocate(size_t size);

  /// Lets the other GPU write the memory directly, if the two are connected.
  void openTo(const Gpu &other);
  bool isOpenTo(const Gpu &other) const;

private:
  class Block;

  /// Null if the GPU has no pools.
  PoolHandle handle();

  Gpu &gpu_;
  mutable std::mutex mutex_;
  PoolHandle pool_ = nullptr;
  OwnedStream stream_; ///< It only allocates and frees, so it is never busy.
  std::set<int> peers_;
};

/// Pages that move between the host and the GPUs as each uses them.
std::unique_ptr<driver::Memory> allocateManaged(Gpu &gpu, size_t size);
/// Memory of the host that every GPU copies from and to by itself.
std::unique_ptr<driver::Memory> allocatePinned(Gpu &gpu, size_t size);

enum class Place { Pageable, Pinned, Managed, Device };

/// Host memory is `Pageable` unless it lies within one result of the two functions above.
Place placeOf(const driver::Endpoint &endpoint);

} // namespace weft::cuda
