#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace weft {

/// Unmaps pages that came from mmap.
struct Unmap {
  size_t size;
  void operator()(std::byte *pages) const;
};
using Pages = std::unique_ptr<std::byte, Unmap>;

/// Fresh private pages. Throws std::bad_alloc.
Pages mapPages(size_t size, int extraFlags = 0);

/// The same at that address. Null if it is taken.
Pages mapPagesAt(uint64_t address, size_t size);

/// Uninitialised memory that kernels work on. Large blocks get huge pages, and up to 64 MiB of them are kept for reuse
/// when they are freed.
class HostMemory {
public:
  /// Enough for every OpenCL C type.
  static constexpr size_t alignment = 128;

  HostMemory() = default;
  /// Throws CL_MEM_OBJECT_ALLOCATION_FAILURE.
  explicit HostMemory(size_t size);

  std::byte *data() const { return data_; }
  size_t size() const { return size_; }
  std::span<std::byte> bytes() const { return {data_, size_}; }

private:
  struct Free {
    void operator()(std::byte *block) const { ::operator delete(block, std::align_val_t(alignment)); }
  };

  struct Spare {
    size_t size;
    void operator()(std::byte *pages) const;
  };

  std::unique_ptr<std::byte, Free> small_;
  std::unique_ptr<std::byte, Spare> large_{nullptr, {0}};
  std::byte *data_ = nullptr;
  size_t size_ = 0;
};

} // namespace weft
