#include "devices/cuda/memory.h"

#include <bit>
#include <map>

namespace weft::cuda {
namespace {

/// The managed and the pinned memory of the process.
class HostBlocks {
public:
  static HostBlocks &instance() {
    static HostBlocks &blocks = *new HostBlocks;
    return blocks;
  }

  void add(Interval bytes, Place place) {
    std::lock_guard lock(mutex_);
    blocks_[bytes.begin] = {bytes.end, place};
  }

  void remove(uint64_t start) {
    std::lock_guard lock(mutex_);
    blocks_.erase(start);
  }

  Place find(Interval bytes) const {
    std::lock_guard lock(mutex_);
    auto found = blocks_.lower_bound(bytes.begin);
    return found != blocks_.end() && bytes.end <= found->second.end ? found->second.place : Place::Pageable;
  }

private:
  struct Entry {
    uint64_t end;
    Place place;
  };

  mutable std::mutex mutex_;
  std::map<uint64_t, Entry, std::greater<>> blocks_; ///< By their starts.
};

using OwnedAllocation = Owned<Address, &Api::memFree>;

template <class Owner> class Allocation : public driver::Memory {
public:
  explicit Allocation(Owner owner) : owner_(std::move(owner)) {}
  uint64_t address() const final { return std::bit_cast<uint64_t>(owner_.get()); }

private:
  const Owner owner_;
};

template <class Owner> class HostBlock final : public Allocation<Owner> {
public:
  HostBlock(Owner owner, size_t size, Place place) : Allocation<Owner>(std::move(owner)) {
    HostBlocks::instance().add({this->address(), this->address() + size}, place);
  }
  ~HostBlock() override { HostBlocks::instance().remove(this->address()); }
};

} // namespace

class MemoryPool::Block final : public driver::Memory {
public:
  Block(ContextHandle context, StreamHandle stream) : context_(context), stream_(stream) {}

  ~Block() override {
    if (!start || api().ctxPushCurrent(context_) != Result::Success) return;
    api().memFreeAsync(start, stream_);
    // Only then does the pool give back what it has too much of.
    api().streamSynchronize(stream_);
    api().ctxPopCurrent(&context_);
  }

  uint64_t address() const override { return start; }

  Address start = 0;

private:
  ContextHandle context_;
  StreamHandle stream_;
};

PoolHandle MemoryPool::handle() {
  std::lock_guard lock(mutex_);
  if (pool_ || !gpu_.attribute(DeviceAttribute::HasMemoryPools)) return pool_;
  stream_ = createStreamOn(gpu_);
  Current current(gpu_);
  // The GPU's default pool, and its settings, belong to the application.
  PoolProperties properties{.device = gpu_.device()};
  check(api().memPoolCreate(&pool_, &properties), "create a pool of memory");
  uint64_t keptBytes = gpu_.memoryBytes() / 2;
  check(api().memPoolSetAttribute(pool_, PoolAttribute::ReleaseThreshold, &keptBytes), "create a pool of memory");
  return pool_;
}

std::unique_ptr<driver::Memory> MemoryPool::allocate(size_t size) {
  constexpr const char *action = "allocate memory on the GPU";
  PoolHandle pool = handle();
  if (!pool) return std::make_unique<Allocation<OwnedAllocation>>(OwnedAllocation(gpu_, action, api().memAlloc, size));
  auto block = std::make_unique<Block>(gpu_.context(), stream_.get());
  Current current(gpu_);
  check(api().memAllocFromPoolAsync(&block->start, size, pool, stream_.get()), action);
  check(api().streamSynchronize(stream_.get()), action);
  return block;
}

void MemoryPool::openTo(const Gpu &other) {
  int isConnected = 0;
  if (other.device() == gpu_.device() || isOpenTo(other)) return;
  check(api().deviceCanAccessPeer(&isConnected, other.device(), gpu_.device()), "inspect two GPUs");
  PoolHandle pool = isConnected ? handle() : nullptr;
  if (!pool) return;
  Current current(gpu_);
  PoolAccess access{.device = other.device()};
  check(api().memPoolSetAccess(pool, &access, 1), "connect two GPUs");
  std::lock_guard lock(mutex_);
  peers_.insert(other.device());
}

bool MemoryPool::isOpenTo(const Gpu &other) const {
  std::lock_guard lock(mutex_);
  return peers_.contains(other.device());
}

std::unique_ptr<driver::Memory> allocateManaged(Gpu &gpu, size_t size) {
  return std::make_unique<HostBlock<OwnedAllocation>>(
      OwnedAllocation(gpu, "allocate managed memory", api().memAllocManaged, size, attachGlobal), size, Place::Managed);
}

std::unique_ptr<driver::Memory> allocatePinned(Gpu &gpu, size_t size) {
  return std::make_unique<HostBlock<OwnedPinnedMemory>>(
      OwnedPinnedMemory(gpu, "allocate pinned memory", api().memHostAlloc, size, pinnedForAllContexts), size,
      Place::Pinned);
}

Place placeOf(const driver::Endpoint &endpoint) {
  return isOnHost(endpoint) ? HostBlocks::instance().find(endpoint.region.bounds()) : Place::Device;
}

} // namespace weft::cuda
