#include "devices/remote/memory.h"

#include "devices/remote/wire/limits.h"
#include "support/host_memory.h"

#include <sys/mman.h>

#include <bit>

namespace weft::remote {
namespace {

/// Linux and the sanitizers put nothing here by themselves, so a server is likely to have the same addresses free.
constexpr uint64_t quietStart = 0x5500'0000'0000, quietBytes = 0x50'0000'0000;

/// Tries at an address that is free on both machines. Each asks for more, and so gets another.
constexpr int sharingAttempts = 8;

/// Null if the addresses are taken.
Pages mapAt(uint64_t address, size_t size) {
  void *pages = mmap(std::bit_cast<void *>(address), size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
  return {pages == MAP_FAILED ? nullptr : static_cast<std::byte *>(pages), Unmap{size}};
}

} // namespace

class Allocator::Memory final : public driver::Memory {
public:
  Memory(Allocator &owner, uint64_t size) : owner_(owner), size_(size) {
    std::lock_guard lock(owner.mutex_);
    require(size <= owner.limit_ - owner.used_, CL_MEM_OBJECT_ALLOCATION_FAILURE,
            "{} allows {} bytes of memory, of which {} are in use, and {} more are needed",
            toText(owner.session_.server()), owner.limit_, owner.used_, size);
    owner.used_ += size;
  }

  /// The server hears of it before it hears of whatever takes its place.
  ~Memory() override {
    if (address_) owner_.session_.release(address_);
    std::lock_guard lock(owner_.mutex_);
    owner_.used_ -= size_;
    if (address_) owner_.sizes_.erase(entry_);
  }

  void place(uint64_t address) {
    std::lock_guard lock(owner_.mutex_);
    entry_ = owner_.sizes_.emplace(address, size_);
    address_ = address;
  }

  uint64_t address() const override { return address_; }

  Pages onHost;

private:
  Allocator &owner_;
  const uint64_t size_;
  uint64_t address_ = 0;
  decltype(sizes_)::iterator entry_;
};

std::unique_ptr<driver::Memory> Allocator::allocate(size_t size) {
  auto memory = std::make_unique<Memory>(*this, size);
  memory->place(nextAddress_.fetch_add(roundUp(size + 1, limits::pageBytes)));
  session_.send(Allocate{memory->address(), size});
  return memory;
}

std::unique_ptr<Allocator::Memory> Allocator::reserve(uint64_t address, size_t size) {
  auto memory = std::make_unique<Memory>(*this, size);
  memory->place(session_.ask<Allocate>(Reserve{session_.newId(), {address, size}}).address);
  return memory;
}

std::unique_ptr<driver::Memory> Allocator::allocateAddressed(size_t size) { return reserve(0, size); }

std::unique_ptr<driver::Memory> Allocator::allocateShared(size_t size) {
  static std::atomic<uint64_t> quietBytesUsed = 0;
  std::vector<std::unique_ptr<Memory>> rejected;
  for (int attempt = 0; attempt < sharingAttempts; ++attempt) {
    if (canPlace_) {
      uint64_t address = quietStart + quietBytesUsed.fetch_add(roundUp(size + 1, limits::pageBytes)) % quietBytes;
      if (Pages pages = mapAt(address, size)) {
        std::unique_ptr<Memory> memory = reserve(address, size);
        memory->onHost = std::move(pages);
        return memory;
      }
    }
    std::unique_ptr<Memory> memory = reserve(0, size + (attempt ? limits::pageBytes << 2 * attempt : 0));
    memory->onHost = mapAt(memory->address(), size);
    if (memory->onHost) return memory;
    rejected.push_back(std::move(memory));
  }
  fail(CL_MEM_OBJECT_ALLOCATION_FAILURE, "found no addresses that are free both here and on {}",
       toText(session_.server()));
}

std::unique_ptr<driver::Memory> Allocator::mirrorShared(uint64_t address, size_t size) {
  require(canPlace_, CL_MEM_OBJECT_ALLOCATION_FAILURE,
          "the device on {} cannot have shared virtual memory in common with another that has memory of its own",
          toText(session_.server()));
  return reserve(address, size);
}

Allocate Allocator::find(uint64_t address) const {
  std::lock_guard lock(mutex_);
  auto [start, size] = *std::prev(sizes_.upper_bound(address));
  return {start, size};
}

} // namespace weft::remote
