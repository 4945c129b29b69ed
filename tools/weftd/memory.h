#pragma once

#include "weftd/opencl.h"

#include <map>

namespace weftd {

/// A session's buffers and shared virtual memory, by the addresses that the client uses.
class Memory {
public:
  Memory(cl::Context context, uint64_t limit) : context_(std::move(context)), limit_(limit) {}

  /// The buffer is made at its first use, so that a command can report a failure. An address that is known stays as it
  /// is.
  void declare(const Allocate &allocation) { blocks_.try_emplace(allocation.address, Block{allocation.size}); }
  /// See `Reserve`. Returns the address.
  uint64_t reserve(const Allocate &allocation);
  /// Ignores what it does not know.
  void release(uint64_t address);

  struct Place {
    cl_mem buffer;
    size_t offset;
  };
  Place locate(uint64_t address);

  /// A buffer of just these bytes. It is valid until `trimWindows`, and for the commands that are enqueued by then.
  cl_mem window(uint64_t address, size_t size);
  /// Releases the windows if there are many, since the client does not say when its sub-buffers go.
  void trimWindows();

  std::vector<void *> sharedPointers() const;

private:
  struct Block {
    uint64_t size = 0;
    std::shared_ptr<void> shared;
    cl::Buffer buffer;
  };

  std::pair<Block &, size_t> find(uint64_t address);
  void checkRoom(uint64_t size) const;

  const cl::Context context_;
  const uint64_t limit_;
  uint64_t used_ = 0;
  std::map<uint64_t, Block> blocks_;
  std::map<std::pair<uint64_t, size_t>, cl::Buffer> windows_; ///< By address and size.
};

} // namespace weftd
