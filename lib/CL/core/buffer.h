#pragma once

#include "CL/core/storage.h"

namespace weft {

/// A buffer or a sub-buffer. Offsets that its methods take count from its own start.
class Buffer final : public ContextObject {
public:
  static constexpr ObjectKind kind = ObjectKind::Buffer;
  /// Of the memory that the runtime allocates, and of the origin of a sub-buffer.
  static constexpr size_t alignment = HostMemory::alignment;

  Buffer(Context &context, cl_mem_flags flags, size_t size, void *hostPointer,
         std::vector<cl_mem_properties> properties);
  Buffer(Buffer &parent, cl_mem_flags flags, Interval bytes);

  cl_mem_flags flags() const { return flags_; }
  size_t size() const { return size_; }
  Buffer *parent() const { return parent_.get(); }
  /// Where it starts in its parent.
  size_t origin() const { return origin_; }
  const std::vector<cl_mem_properties> &properties() const { return properties_; }
  DestructorCallbacks &destructorCallbacks() { return destructorCallbacks_; }

  /// The host's copy, which is the application's own memory under CL_MEM_USE_HOST_PTR.
  std::byte *host() const { return storage_.host() + origin_; }

  /// True if a region of this buffer and one of `other` have a byte in common.
  bool overlaps(const Region &region, const Buffer &other, const Region &otherRegion) const {
    return &storage_ == &other.storage_ && region.shifted(origin_).overlaps(otherRegion.shifted(other.origin_));
  }

  /// See `Storage`.
  driver::Endpoint locate(Device &device, const Region &region) {
    return storage_.locate(device, region.shifted(origin_));
  }
  void acquire(const Device *device, Interval bytes, Access access, Events &prerequisites) {
    storage_.acquire(device, {origin_ + bytes.begin, origin_ + bytes.end}, access, prerequisites);
  }

  /// Records a mapping and gives its address. Throws if it is for writing and overlaps another that is.
  void *addMapping(Interval bytes, bool writes);
  /// Throws if `address` is not that of a mapping.
  void removeMapping(const void *address);
  size_t mappingCount() const;

private:
  struct Mapping {
    Interval bytes;
    bool writes;
  };

  const Ref<Buffer> parent_;
  /// Before the storage, so that the application is told only when its memory is no longer in use.
  DestructorCallbacks destructorCallbacks_;
  std::optional<Storage> ownStorage_;
  Storage &storage_;
  const cl_mem_flags flags_;
  const size_t origin_ = 0;
  const size_t size_;
  const std::vector<cl_mem_properties> properties_;

  mutable std::mutex mutex_;
  std::vector<Mapping> mappings_;
};

} // namespace weft
