#include "support/host_memory.h"

#include "support/arithmetic.h"
#include "support/error.h"
#include "support/fork.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <mutex>

namespace weft {
namespace {

constexpr size_t hugePage = size_t{2} << 20;

constexpr size_t staggerStep = 4096 + 3 * HostMemory::alignment, staggerPositions = 16;

/// Arrays that all start on a huge page would compete for the same cache sets at every index. An odd number of lines
/// more than a small page moves each block to other sets of every cache level.
size_t nextStagger() {
  static std::atomic<size_t> count;
  return count.fetch_add(1, std::memory_order_relaxed) % staggerPositions * staggerStep;
}

/// The blocks that were freed last. Many programs make a new buffer for each result, and faulting in its pages takes
/// longer than a simple kernel that fills them.
class SpareBlocks {
public:
  Pages take(size_t size) {
    std::lock_guard lock(lock_);
    auto found = std::ranges::find_if(blocks_, [&](const Pages &block) { return block && sizeOf(block) == size; });
    return found == blocks_.end() ? Pages() : std::move(*found);
  }

  void keep(Pages block) {
    if (sizeOf(block) > maxBytes / 2) return;
    Blocks dropped; // They are unmapped once the lock is free.
    std::lock_guard lock(lock_);
    std::swap(dropped, blocks_);
    size_t count = 1, bytes = sizeOf(block);
    blocks_[0] = std::move(block);
    for (Pages &older : dropped) {
      if (!older) continue;
      bytes += sizeOf(older);
      if (count < blocks_.size() && bytes <= maxBytes) blocks_[count++] = std::move(older);
    }
  }

  void clear() {
    Blocks dropped;
    std::lock_guard lock(lock_);
    std::swap(dropped, blocks_);
  }

private:
  using Blocks = std::array<Pages, 8>;
  static constexpr size_t maxBytes = size_t{64} << 20; ///< As much as glibc's allocator may keep.
  static size_t sizeOf(const Pages &block) { return block.get_deleter().size; }

  ForkSafeLock lock_;
  Blocks blocks_; ///< The newest comes first. Some may be null.
};

// Never destroyed, since threads may free buffers during exit.
SpareBlocks &spareBlocks = *new SpareBlocks;

Pages mapBlock(size_t size) {
  if (Pages spare = spareBlocks.take(size)) return spare;
  try {
    return mapPages(size);
  } catch (const std::bad_alloc &) {
    spareBlocks.clear();
    return mapPages(size);
  }
}

} // namespace

void Unmap::operator()(std::byte *pages) const { munmap(pages, size); }

Pages mapPages(size_t size, int extraFlags) {
  void *pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | extraFlags, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  return Pages(static_cast<std::byte *>(pages), {size});
}

Pages mapPagesAt(uint64_t address, size_t size) {
  // Without MAP_FIXED, Linux takes the address if it is free, and any other if not.
  void *wanted = std::bit_cast<void *>(address);
  void *given = mmap(wanted, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  Pages pages(given == MAP_FAILED ? nullptr : static_cast<std::byte *>(given), {size});
  return given == wanted ? std::move(pages) : Pages();
}

void HostMemory::Spare::operator()(std::byte *pages) const { spareBlocks.keep(Pages(pages, {size})); }

HostMemory::HostMemory(size_t size) try : size_(size) {
  if (size < hugePage / 2) {
    small_.reset(static_cast<std::byte *>(::operator new(roundUp(size, alignment), std::align_val_t(alignment))));
    data_ = small_.get();
    return;
  }
  size_t used = saturatingAdd(size, staggerPositions * staggerStep);
  Pages pages = mapBlock(saturatingAdd(used, 2 * hugePage));
  auto address = reinterpret_cast<uintptr_t>(pages.get());
  std::byte *aligned = pages.get() + (roundUp(address, hugePage) - address);
  // A tail of under half a huge page stays in small pages, which bounds the waste.
  madvise(aligned, (used + hugePage / 2) / hugePage * hugePage, MADV_HUGEPAGE);
  data_ = aligned + nextStagger();
  large_ = {pages.release(), {pages.get_deleter().size}};
} catch (const std::bad_alloc &) {
  fail(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the host has no room for {} bytes", size);
}

} // namespace weft
