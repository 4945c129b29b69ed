#include "cuda/stand_in/memory.h"

#include <sys/mman.h>

#include <cstring>

namespace stand_in {
namespace {

/// With room after it, so that an overrun does not land in a neighbour.
std::byte *mapPages(size_t size, int protection) {
  void *pages = mmap(nullptr, size + 4096, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) fail(Result::OutOfMemory, "the host has no {} bytes", size);
  return static_cast<std::byte *>(pages);
}

} // namespace

Address Memory::allocate(int gpu, size_t size, MemoryKind kind, const std::set<int> *peers) {
  rule(size != 0, "an allocation is not empty");
  if (size > bytesPerGpu - used_[gpu]) fail(Result::OutOfMemory, "the GPU has no {} bytes left", size);
  std::byte *bytes = mapPages(size, PROT_READ | PROT_WRITE);
  std::memset(bytes, 0xA5, size);
  auto address = reinterpret_cast<Address>(kind == MemoryKind::Device ? mapPages(size, PROT_NONE) : bytes);
  allocations_[address] = {gpu, kind, size, bytes, peers};
  used_[gpu] += size;
  return address;
}

void Memory::free(Address address, bool isPinned) {
  auto found = allocations_.find(address);
  rule(found != allocations_.end() && found->second.bytes && (found->second.kind == MemoryKind::Pinned) == isPinned,
       "memory is freed once, by the function for its kind");
  auto &[gpu, kind, size, bytes, peers, isPending] = found->second;
  rule(mmap(bytes, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == bytes, "pages can be dropped");
  bytes = nullptr;
  used_[gpu] -= size;
}

bool Memory::knows(Address address) const {
  auto found = allocations_.lower_bound(address);
  return found != allocations_.end() && address - found->first <= found->second.size;
}

bool Memory::isManaged(Address address, size_t size) const {
  auto found = allocations_.lower_bound(address);
  return found != allocations_.end() && found->second.kind == MemoryKind::Managed &&
         address + size <= found->first + found->second.size;
}

std::byte *Memory::reach(int gpu, Address address, size_t size) const {
  if (auto found = allocations_.lower_bound(address); found != allocations_.end()) {
    const auto &[start, allocation] = *found;
    bool isPeer = allocation.peers && allocation.peers->contains(gpu);
    bool isVisible = allocation.bytes && !allocation.isPending &&
                     (allocation.kind != MemoryKind::Device || allocation.gpu == gpu || isPeer);
    if (isVisible && size <= allocation.size && address - start <= allocation.size - size)
      return allocation.bytes + (address - start);
  }
  fail(Result::IllegalAddress, "GPU {} has no {} bytes at {:#x}", gpu, size, address);
}

size_t Memory::usedBy(int gpu) const { return used_.contains(gpu) ? used_.at(gpu) : 0; }

} // namespace stand_in
