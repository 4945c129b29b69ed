#include "CL/core/shared_memory.h"

#include "CL/core/memory_object.h"
#include "support/arithmetic.h"
#include "support/error.h"
#include "support/host_memory.h"

#include <bit>

namespace weft {
namespace {

bool needsOwnBlocks(const Device &device) {
  const cl_device_svm_capabilities kinds = device.capabilities().sharedVirtualMemory;
  return kinds && !(kinds & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM);
}

} // namespace

SharedMemory::SharedMemory(Context &context) : context_(context) {
  for (Device *device : context.devices()) {
    const driver::Capabilities &has = device->capabilities();
    isCopied_ |= has.copiesSharedMemory;
    // Only a device that copies can follow another's choice of address.
    if (needsOwnBlocks(*device) && (!provider_ || !has.copiesSharedMemory)) provider_ = device;
  }
}

SharedMemory::~SharedMemory() = default;

void *SharedMemory::allocate(size_t size, size_t alignment, bool isFineGrained, const UnifiedUse &use) {
  alignment = std::max(alignment, HostMemory::alignment);
  size_t room = saturatingAdd(size, alignment - HostMemory::alignment);
  Block block{.size = size, .use = use};
  uintptr_t start = 0;
  std::shared_ptr<driver::Memory> provided;
  if (provider_) {
    auto sharingOf = [&](const Device &device) { return driver::ability<driver::Sharing>(context_.driverOf(device)); };
    driver::Sharing &source = *sharingOf(*provider_);
    for (const Device *device : context_.devices())
      require(!device->hasUnifiedMemory() || !needsOwnBlocks(*device) ||
                  sharingOf(*device)->domain() == source.domain(),
              CL_INVALID_OPERATION, "devices of two vendors' drivers cannot share virtual memory");
    block.memory = provided = source.allocateShared(room);
    start = provided->address();
  } else {
    auto memory = std::make_shared<HostMemory>(room);
    start = reinterpret_cast<uintptr_t>(memory->data());
    block.memory = memory;
  }
  if (isCopied_) block.copies = makeCopies(start, room, provided);
  start = roundUp(start, alignment);
  if (context_.shadowsMemory()) block.shadow = std::make_unique<driver::ShadowedMemory>(start, size);
  if (isFineGrained) driver::exposeToHost({start, start + size});
  std::lock_guard lock(mutex_);
  blocks_.emplace(start, std::move(block));
  listed_ = nullptr;
  return std::bit_cast<void *>(start);
}

Ref<MemoryObject> SharedMemory::makeCopies(uintptr_t start, size_t size,
                                           const std::shared_ptr<driver::Memory> &provided) {
  auto copies = makeRef<MemoryObject>(context_, CL_MEM_USE_HOST_PTR | Storage::sharedBlockFlag, size,
                                      givenBytes(std::bit_cast<void *>(start), size), std::vector<cl_mem_properties>());
  for (Device *device : context_.devices())
    if (device->capabilities().copiesSharedMemory)
      copies->adopt(*device,
                    device == provider_
                        ? provided
                        : driver::ability<driver::Mirroring>(context_.driverOf(*device))->mirrorShared(start, size));
  copies->disownContext();
  return copies;
}

void SharedMemory::free(const void *pointer) {
  requireBlock(pointer);
  // The block goes after the lock is released, since a driver may take long to free it.
  decltype(blocks_)::node_type block;
  std::lock_guard lock(mutex_);
  block = blocks_.extract(reinterpret_cast<uintptr_t>(pointer));
  listed_ = nullptr;
}

void SharedMemory::requireBlock(const void *pointer) const {
  std::lock_guard lock(mutex_);
  require(!pointer || blocks_.contains(reinterpret_cast<uintptr_t>(pointer)), CL_INVALID_VALUE,
          "{} is not the start of shared virtual memory of this context", pointer);
}

std::pair<const SharedMemory::Block *, size_t> SharedMemory::find(uintptr_t address) const {
  auto after = blocks_.upper_bound(address);
  if (after == blocks_.begin()) return {};
  const auto &[start, block] = *std::prev(after);
  if (address - start > block.size) return {};
  return {&block, block.size - (address - start)};
}

size_t SharedMemory::bytesFrom(const void *pointer) const {
  std::lock_guard lock(mutex_);
  return find(reinterpret_cast<uintptr_t>(pointer)).second;
}

std::optional<Interval> SharedMemory::blockAt(uint64_t address) const {
  std::lock_guard lock(mutex_);
  auto [block, bytesAhead] = find(address);
  if (!bytesAhead) return std::nullopt;
  return Interval{address + bytesAhead - block->size, address + bytesAhead};
}

std::optional<Interval> SharedMemory::reachOf(uint64_t address) const {
  std::lock_guard lock(mutex_);
  auto [block, bytesAhead] = find(address);
  if (!block) return std::nullopt;
  Interval reach{address + bytesAhead - block->size, address + bytesAhead};
  // The start of one block may also be the end of another.
  if (auto [before, last] = find(reach.begin - 1); address == reach.begin && before && last == 1)
    reach.begin -= before->size;
  return reach;
}

std::shared_ptr<const std::vector<Interval>> SharedMemory::blocks() const {
  std::lock_guard lock(mutex_);
  if (listed_) return listed_;
  std::vector<Interval> all;
  all.reserve(blocks_.size());
  for (const auto &[start, block] : blocks_) all.push_back({start, start + block.size});
  return listed_ = std::make_shared<std::vector<Interval>>(std::move(all));
}

SharedMemory::UnifiedBlock SharedMemory::unifiedBlockAt(const void *pointer) const {
  std::lock_guard lock(mutex_);
  auto [block, rest] = find(reinterpret_cast<uintptr_t>(pointer));
  if (!rest || block->use.type == CL_MEM_TYPE_UNKNOWN_INTEL) return {};
  return {static_cast<const std::byte *>(pointer) - (block->size - rest), block->size, block->use};
}

SharedMemory::Copies SharedMemory::copiesAt(uint64_t address) const {
  if (!isCopied_) return {};
  std::lock_guard lock(mutex_);
  const Block *block = find(address).first;
  if (!block) return {};
  return {block->copies, address - reinterpret_cast<uintptr_t>(block->copies->host())};
}

} // namespace weft
