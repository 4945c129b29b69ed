#include "weftd/memory.h"

#include "devices/remote/wire/limits.h"

#include <sys/mman.h>

#include <bit>

namespace weftd {
namespace {

constexpr size_t keptWindows = 1024;

} // namespace

void Memory::checkRoom(uint64_t size) const {
  require(size <= limit_ - used_, CL_MEM_OBJECT_ALLOCATION_FAILURE,
          "a session may have {} bytes of memory, of which {} are in use, and {} more are needed", limit_, used_, size);
}

uint64_t Memory::reserve(const Allocate &allocation) {
  auto [address, size] = allocation;
  checkRoom(size);
  Block block{size};
  if (address) {
    void *pages = mmap(std::bit_cast<void *>(address), size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    require(pages != MAP_FAILED, CL_MEM_OBJECT_ALLOCATION_FAILURE, "the addresses from {:#x} on are not free", address);
    block.shared.reset(pages, [size](void *start) { munmap(start, size); });
  } else {
    // Whole pages of it are the client's to map, and no driver need align that far.
    void *bytes = clSVMAlloc(context_(), CL_MEM_READ_WRITE, size + 2 * limits::pageBytes, 0);
    require(bytes, CL_MEM_OBJECT_ALLOCATION_FAILURE, "the device has no {} bytes of shared virtual memory", size);
    block.shared.reset(bytes, [context = context_](void *start) { clSVMFree(context(), start); });
    address = weft::roundUp(reinterpret_cast<uintptr_t>(bytes), limits::pageBytes);
  }
  block.buffer = cl::Buffer(context_, CL_MEM_USE_HOST_PTR, size, std::bit_cast<void *>(address));
  release(address);
  blocks_.emplace(address, std::move(block));
  used_ += size;
  return address;
}

void Memory::release(uint64_t address) {
  auto block = blocks_.extract(address);
  if (!block || !block.mapped().buffer()) return;
  used_ -= block.mapped().size;
  windows_.erase(windows_.lower_bound({address, 0}), windows_.lower_bound({address + block.mapped().size, 0}));
}

std::pair<Memory::Block &, size_t> Memory::find(uint64_t address) {
  auto found = blocks_.upper_bound(address);
  require(found != blocks_.begin(), CL_INVALID_MEM_OBJECT, "the address {:#x} is in no buffer", address);
  auto &[start, block] = *--found;
  require(address - start < block.size, CL_INVALID_MEM_OBJECT, "the address {:#x} is in no buffer", address);
  if (!block.buffer()) {
    checkRoom(block.size);
    block.buffer = cl::Buffer(context_, CL_MEM_READ_WRITE, block.size);
    used_ += block.size;
  }
  return {block, address - start};
}

Memory::Place Memory::locate(uint64_t address) {
  auto [block, offset] = find(address);
  return {block.buffer(), offset};
}

cl_mem Memory::window(uint64_t address, size_t size) {
  auto [block, offset] = find(address);
  if (size == block.size) return block.buffer();
  cl::Buffer &window = windows_[{address, size}];
  cl_buffer_region region{offset, size};
  if (!window()) window = block.buffer.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  return window();
}

void Memory::trimWindows() {
  if (windows_.size() > keptWindows) windows_.clear();
}

std::vector<void *> Memory::sharedPointers() const {
  std::vector<void *> pointers;
  for (auto block = blocks_.begin(), end = blocks_.lower_bound(firstBufferAddress); block != end; ++block)
    pointers.push_back(std::bit_cast<void *>(block->first));
  return pointers;
}

} // namespace weftd
