#include "weftd/memory.h"

#include "devices/remote/wire/limits.h"

#include <sys/mman.h>

#include <bit>

namespace weftd {

cl_device_svm_capabilities Memory::sharing() const {
  const driver::Capabilities &has = device_.capabilities();
  const bool hasPointers = has.sharedVirtualMemory || (has.deviceAddresses && ability<driver::Addressing>(device_));
  return hasPointers ? CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | (has.sharedVirtualMemory & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM)
                     : 0;
}

void Memory::checkRoom(uint64_t size) const {
  require(size <= limit_ - used_, CL_MEM_OBJECT_ALLOCATION_FAILURE,
          "a session may have {} bytes of memory, of which {} are in use, and {} more are needed", limit_, used_, size);
}

void Memory::account(Block &block) {
  if (device_.capabilities().checksKernels)
    block.shadow.emplace(driver::Endpoint{block.memory.get(), {block.offset}}.addressed().start, block.size);
  block.isAllocated = true;
  used_ += block.size;
}

void Memory::declare(const Allocate &allocation) {
  if (!blocks_.contains(allocation.address)) blocks_[allocation.address] = std::make_shared<Block>(allocation.size);
}

uint64_t Memory::reserve(const Allocate &allocation) {
  auto [address, size] = allocation;
  require(sharing() & (address ? CL_DEVICE_SVM_FINE_GRAIN_SYSTEM : CL_DEVICE_SVM_COARSE_GRAIN_BUFFER),
          CL_INVALID_OPERATION, "the device has no such shared virtual memory");
  checkRoom(size);
  auto block = std::make_shared<Block>(size);
  if (address) {
    block->pages = weft::mapPagesAt(address, size);
    require(bool(block->pages), CL_MEM_OBJECT_ALLOCATION_FAILURE, "the addresses from {:#x} on are not free", address);
    block->offset = address;
  } else {
    // Whole pages of it are the client's to map, and no driver need align that far.
    const size_t room = size + 2 * limits::pageBytes;
    // A GPU's own addresses may be none that a process can map.
    auto *sharing = ability<driver::Addressing>(device_) ? nullptr : ability<driver::Sharing>(device_);
    block->memory = sharing ? sharing->allocateShared(room) : allocateAddressed(device_, room);
    address = weft::roundUp(block->memory->address(), limits::pageBytes);
    block->offset = address - block->memory->address();
  }
  release(address);
  account(*block);
  blocks_.emplace(address, std::move(block));
  return address;
}

void Memory::release(uint64_t address) {
  if (auto block = blocks_.extract(address); block && block.mapped()->isAllocated) used_ -= block.mapped()->size;
}

driver::Endpoint Memory::locate(const Region &region, Kept &kept) {
  auto found = blocks_.upper_bound(region.start);
  require(found != blocks_.begin(), CL_INVALID_MEM_OBJECT, "the address {:#x} is in no buffer", region.start);
  const auto &[start, block] = *--found;
  require(region.bounds().end - start <= block->size, CL_INVALID_MEM_OBJECT, "the address {:#x} is in no buffer",
          region.bounds().end - 1);
  if (!block->isAllocated) {
    checkRoom(block->size);
    block->memory = device_.allocate(block->size);
    account(*block);
  }
  kept.push_back(block);
  return {block->memory.get(), region.shifted(block->offset - start)};
}

std::shared_ptr<const std::vector<weft::Interval>> Memory::sharedBlocks() const {
  auto shared = std::make_shared<std::vector<weft::Interval>>();
  for (auto block = blocks_.begin(), end = blocks_.lower_bound(firstBufferAddress); block != end; ++block)
    shared->push_back({block->first, block->first + block->second->size});
  return shared;
}

} // namespace weftd
