#include "support/host_memory.h"

#include "support/arithmetic.h"
#include "support/error.h"

#include <sys/mman.h>

#include <atomic>

namespace weft {
namespace {

constexpr size_t hugePage = size_t{2} << 20;

/// Arrays that all start on a huge page would compete for the same cache sets at every index. An odd number of lines
/// more than a small page moves each block to other sets of every cache level.
size_t nextStagger() {
  constexpr size_t step = 4096 + 3 * HostMemory::alignment;
  constexpr size_t positions = 16;
  static std::atomic<size_t> count;
  return count.fetch_add(1, std::memory_order_relaxed) % positions * step;
}

} // namespace

void Unmap::operator()(std::byte *pages) const { munmap(pages, size); }

Pages mapPages(size_t size, int extraFlags) {
  void *pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | extraFlags, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  return Pages(static_cast<std::byte *>(pages), {size});
}

HostMemory::HostMemory(size_t size) try : size_(size) {
  if (size < hugePage / 2) {
    small_.reset(static_cast<std::byte *>(::operator new(roundUp(size, alignment), std::align_val_t(alignment))));
    data_ = small_.get();
    return;
  }
  size_t stagger = nextStagger();
  size_t used = saturatingAdd(size, stagger);
  large_ = mapPages(saturatingAdd(used, 2 * hugePage));
  auto address = reinterpret_cast<uintptr_t>(large_.get());
  std::byte *aligned = large_.get() + (roundUp(address, hugePage) - address);
  // A tail of under half a huge page stays in small pages, which bounds the waste.
  madvise(aligned, (used + hugePage / 2) / hugePage * hugePage, MADV_HUGEPAGE);
  data_ = aligned + stagger;
} catch (const std::bad_alloc &) {
  fail(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the host has no room for {} bytes", size);
}

} // namespace weft
