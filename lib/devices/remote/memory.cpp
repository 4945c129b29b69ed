#include "devices/remote/memory.h"

#include "devices/remote/wire/limits.h"
#include "support/host_memory.h"

#include <array>

namespace weft::remote {
namespace {

/// Linux and the sanitizers put nothing at the first by themselves, so a server is likely to have the same addresses
/// free. The second is for Arm machines whose addresses have only 39 bits.
constexpr std::array<Interval, 2> quietAddresses{
    {{0x5500'0000'0000, 0x5550'0000'0000}, {0x20'0000'0000, 0x40'0000'0000}}};

/// Tries at an address that is free on both machines. Each asks for more, and so gets another.
constexpr int sharingAttempts = 8;

} // namespace

class Allocator::Block final : public Memory {
public:
  Block(Allocator &owner, uint64_t size) : owner_(owner) {
    allocation.size = size;
    std::lock_guard lock(owner.mutex_);
    require(size <= owner.limit_ - owner.used_, CL_MEM_OBJECT_ALLOCATION_FAILURE,
            "{} allows {} bytes of memory, of which {} are in use, and {} more are needed",
            toText(owner.session_.server()), owner.limit_, owner.used_, size);
    owner.used_ += size;
  }

  /// The server hears of it before it hears of whatever takes its place.
  ~Block() override {
    if (allocation.address) owner_.session_.release(allocation.address);
    std::lock_guard lock(owner_.mutex_);
    owner_.used_ -= allocation.size;
  }

  Pages onHost;

private:
  Allocator &owner_;
};

std::unique_ptr<driver::Memory> Allocator::allocate(size_t size) {
  auto memory = std::make_unique<Block>(*this, size);
  memory->allocation.address = nextAddress_.fetch_add(roundUp(size + 1, limits::pageBytes));
  session_.send(memory->allocation);
  return memory;
}

std::unique_ptr<Allocator::Block> Allocator::reserve(uint64_t address, size_t size) {
  auto memory = std::make_unique<Block>(*this, size);
  memory->allocation.address = session_.ask<Allocate>(Reserve{session_.newId(), {address, size}}).address;
  return memory;
}

std::unique_ptr<driver::Memory> Allocator::allocateAddressed(size_t size) { return reserve(0, size); }

std::unique_ptr<driver::Memory> Allocator::allocateShared(size_t size) {
  static std::atomic<uint64_t> quietBytesUsed = 0;
  std::vector<std::unique_ptr<Block>> rejected;
  for (int attempt = 0; attempt < sharingAttempts; ++attempt) {
    if (canPlace_) {
      const Interval quiet = quietAddresses[attempt % quietAddresses.size()];
      uint64_t address = quiet.begin + quietBytesUsed.fetch_add(roundUp(size + 1, limits::pageBytes)) % quiet.size();
      if (Pages pages = mapPagesAt(address, size)) try {
          std::unique_ptr<Block> memory = reserve(address, size);
          memory->onHost = std::move(pages);
          return memory;
        } catch (const Error &error) {
          if (error.code() != CL_MEM_OBJECT_ALLOCATION_FAILURE) throw;
        }
    }
    std::unique_ptr<Block> memory = reserve(0, size + (attempt ? limits::pageBytes << 2 * attempt : 0));
    memory->onHost = mapPagesAt(memory->address(), size);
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

} // namespace weft::remote
