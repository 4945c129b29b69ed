#pragma once

#include "CL/core/storage.h"
#include "CL/core/tensor.h"

#include <CL/cl_ext_weft.h>

namespace weft {

/// Kernels cannot write an object with one of these.
inline constexpr cl_mem_flags readOnlyFlags = CL_MEM_READ_ONLY | CL_MEM_IMMUTABLE_EXT;

/// A buffer, a sub-buffer, or the bytes of an `Image` or a `Pipe`. Offsets that its methods take count from its own
/// start.
class MemoryObject : public ContextObject {
public:
  static constexpr ObjectKind kind = ObjectKind::MemoryObject;
  /// Of the memory that the runtime allocates.
  static constexpr size_t alignment = HostMemory::alignment;

  MemoryObject(Context &context, cl_mem_flags flags, size_t size, std::span<std::byte> given,
               std::vector<cl_mem_properties> properties);
  /// Whether the application knows that an object has a parent.
  enum class Kinship { Known, Hidden };
  /// Shares bytes of `parent`.
  MemoryObject(MemoryObject &parent, cl_mem_flags flags, Interval bytes, std::vector<cl_mem_properties> properties = {},
               Kinship kinship = Kinship::Known);
  ~MemoryObject() override;

  virtual cl_mem_object_type type() const { return CL_MEM_OBJECT_BUFFER; }
  bool isBuffer() const { return type() == CL_MEM_OBJECT_BUFFER; }
  bool isImage() const { return !isBuffer() && type() != CL_MEM_OBJECT_PIPE; }
  cl_mem_flags flags() const { return flags_; }
  size_t size() const { return size_; }
  MemoryObject *parent() const { return kinship_ == Kinship::Known ? parent_.get() : nullptr; }
  /// Where it starts in its parent.
  size_t origin() const { return parent() ? origin_ - parent_->origin_ : 0; }
  const std::vector<cl_mem_properties> &properties() const { return properties_; }
  DestructorCallbacks &destructorCallbacks() { return destructorCallbacks_; }

  /// The host's copy, which is the application's own memory under CL_MEM_USE_HOST_PTR.
  std::byte *host() const { return storage_.host() + origin_; }

  /// True if a region of this object and one of `other` have a byte in common.
  bool overlaps(const Region &region, const MemoryObject &other, const Region &otherRegion) const {
    return &storage_ == &other.storage_ && region.shifted(origin_).overlaps(otherRegion.shifted(other.origin_));
  }

  /// See `Storage`.
  driver::Endpoint locate(Device &device, const Region &region) {
    return storage_.locate(device, region.shifted(origin_));
  }
  void acquire(const Device *device, Interval bytes, Access access, Events &prerequisites, size_t waits) {
    storage_.acquire(device, {origin_ + bytes.begin, origin_ + bytes.end}, access, prerequisites, waits);
  }
  void adopt(const Device &device, std::shared_ptr<driver::Memory> memory) {
    storage_.adopt(device, std::move(memory));
  }
  bool isValidOn(const Device *device, Interval bytes) {
    return storage_.isValidOn(device, {origin_ + bytes.begin, origin_ + bytes.end});
  }

  /// Only before the buffer is given to the application. See `AddressedBuffers`.
  void fixAddresses();
  /// On each device of the context. Empty unless they are fixed, here or in the parent.
  std::vector<uint64_t> addresses() const;

  /// Only before the buffer is given to the application.
  void setTensor(Tensor tensor) { tensor_ = std::make_unique<Tensor>(std::move(tensor)); }
  /// Null unless it was made as a tensor or a view.
  const Tensor *tensor() const { return tensor_.get(); }

  /// Only before the object is given to the application.
  void setImporters(Devices devices) { importers_ = std::move(devices); }
  /// The devices that it was imported for. Empty unless it was made from an external handle.
  const Devices &importers() const { return importers_; }

  /// The first 8 bytes of `size` count the bytes of this buffer that mean anything, until `size` is gone.
  void setContentSize(const MemoryObject &size);
  /// Null if there is no such buffer.
  Ref<MemoryObject> contentSize() const;

  struct Mapping {
    Region region;
    bool writes;
  };

  /// Records a mapping and gives its address. Throws if it is for writing and overlaps another that is.
  void *addMapping(const Region &region, bool writes);
  /// Throws if `address` is not that of a mapping.
  Mapping removeMapping(const void *address);
  /// Undoes `addMapping`, though other mappings may have the same address.
  void cancelMapping(const Region &region, bool writes);
  size_t mappingCount() const;

private:
  const Ref<MemoryObject> parent_;
  const Kinship kinship_ = Kinship::Known;
  /// Before the storage, so that the application is told only when its memory is no longer in use.
  DestructorCallbacks destructorCallbacks_;
  std::optional<Storage> ownStorage_;
  Storage &storage_;
  const cl_mem_flags flags_;
  const size_t origin_ = 0; ///< In the storage.
  const size_t size_;
  const std::vector<cl_mem_properties> properties_;
  std::vector<uint64_t> addresses_;
  std::unique_ptr<const Tensor> tensor_;
  Devices importers_;

  mutable std::mutex mutex_;
  std::multimap<uint64_t, Mapping> mappings_; ///< By their starts.
  uint64_t longestMapping_ = 0;               ///< At least that of any mapping for writing, which bounds a search.
  WeakReference contentSize_;
  std::atomic<bool> hasContentSize_ = false; ///< Spares each command the lock.
};

/// The application's memory for a new object. Empty for null.
inline std::span<std::byte> givenBytes(void *hostPointer, size_t size) {
  return {static_cast<std::byte *>(hostPointer), hostPointer ? size : 0};
}

} // namespace weft
