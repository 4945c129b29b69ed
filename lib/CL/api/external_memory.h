// cl_khr_external_memory. The handle is a file descriptor that can be mapped, as from memfd_create or shm_open.
#pragma once

#include "CL/api/checks.h"

namespace weft {

/// What the properties of a new buffer or image say of external memory.
class MemoryImport {
public:
  explicit MemoryImport(Context &context) : context_(context) {}

  /// As `weft::readProperties`. `other` gets those that are not of this extension.
  std::vector<cl_mem_properties> readProperties(const cl_mem_properties *list,
                                                const std::function<void(cl_mem_properties, cl_mem_properties)> &other);

  explicit operator bool() const { return descriptor_.has_value(); }

  /// Maps the first bytes of the file, as the hidden parent of the new object.
  Ref<MemoryObject> map(cl_mem_flags flags, const void *hostPointer, size_t size) const;

  /// Follows the last step that can fail, since only a call that succeeds takes the descriptor from the application.
  void finish(MemoryObject &memory) noexcept;

private:
  Context &context_;
  std::optional<int> descriptor_;
  Devices devices_;
};

} // namespace weft
