// Device memory is an arena that faults unless a command is running. No address in it is used twice.
#include "level0/stand_in/driver.h"

#include <sys/mman.h>

#include <cstring>
#include <map>

using namespace stand_in;

namespace {

constexpr size_t arenaBytes = size_t{1} << 36, pageBytes = 4096;

struct Allocation {
  size_t size;
  ze_device_handle_t device; ///< Null unless it is in the arena.
};

auto &allocations = *new std::map<const char *, Allocation>;
char *const arena =
    static_cast<char *>(mmap(nullptr, arenaBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
size_t usedBytes = 0;

void allocateOnDevice(ze_context_handle_t, const ze_device_mem_alloc_desc_t *, size_t size, size_t,
                      ze_device_handle_t device, void **result) {
  char *start = arena + usedBytes;
  usedBytes += weft::roundUp(size, pageBytes);
  expect(usedBytes <= arenaBytes, "a test allocates at most 64 GiB in all");
  asDevice([&] { std::memset(start, 0xCD, std::min(size, pageBytes)); });
  allocations[start] = {size, device};
  *result = start;
}

void allocateOnHost(size_t size, size_t alignment, void **result) {
  *result = std::aligned_alloc(alignment, weft::roundUp(size, alignment));
  allocations[static_cast<char *>(*result)] = {size, nullptr};
}

void release(ze_context_handle_t, void *pointer) {
  auto allocation = allocations.extract(static_cast<char *>(pointer));
  expect(!allocation.empty(), "only allocations are freed");
  if (allocation.mapped().device)
    madvise(pointer, allocation.mapped().size, MADV_DONTNEED);
  else
    std::free(pointer);
}

} // namespace

void stand_in::asDevice(const std::function<void()> &work) {
  expect(mprotect(arena, usedBytes, PROT_READ | PROT_WRITE) == 0, "its memory can be opened");
  work();
  mprotect(arena, usedBytes, PROT_NONE);
}

bool stand_in::isOnDevice(const void *address) { return address >= arena && address < arena + arenaBytes; }

void stand_in::expectReachable(ze_device_handle_t device, const void *start, size_t size) {
  const char *first = static_cast<const char *>(start);
  if (!isOnDevice(start)) return;
  auto after = allocations.upper_bound(first);
  expect(after != allocations.begin(), "device memory is not used after it is freed");
  const auto &[base, allocation] = *std::prev(after);
  expect(first + size <= base + allocation.size, "a command stays inside a live allocation");
  expect(allocation.device == device, "a GPU uses no other's memory");
}

extern "C" [[gnu::visibility("default")]] size_t standInAllocations() {
  size_t count = 0;
  enter("standInAllocations", [&] { count = allocations.size(); });
  return count;
}

TABLE(Mem, ze_mem_dditable_t) {
  PROVIDE(Mem, AllocDevice, allocateOnDevice);
  PROVIDE(Mem, AllocHost,
          [](auto, auto, size_t size, size_t alignment, void **result) { allocateOnHost(size, alignment, result); });
  PROVIDE(Mem, AllocShared, [](auto, auto, auto, size_t size, size_t alignment, auto, void **result) {
    allocateOnHost(size, alignment, result);
  });
  PROVIDE(Mem, Free, release);
}
