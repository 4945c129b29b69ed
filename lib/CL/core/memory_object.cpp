#include "CL/core/memory_object.h"

namespace weft {

MemoryObject::MemoryObject(Context &context, cl_mem_flags flags, size_t size, std::span<std::byte> given,
                           std::vector<cl_mem_properties> properties)
    : ContextObject(kind, context), storage_(ownStorage_.emplace(context, size, flags, given)), flags_(flags),
      size_(size), properties_(std::move(properties)) {}

MemoryObject::MemoryObject(MemoryObject &parent, cl_mem_flags flags, Interval bytes,
                           std::vector<cl_mem_properties> properties, Kinship kinship)
    : ContextObject(kind, parent.context()), parent_(parent), kinship_(kinship), storage_(parent.storage_),
      flags_(flags), origin_(parent.origin_ + bytes.begin), size_(bytes.size()), properties_(std::move(properties)) {}

MemoryObject::~MemoryObject() {
  if (!addresses_.empty()) context().addressedBuffers().remove(*this, addresses_);
}

void MemoryObject::fixAddresses() {
  storage_.allocateAddressed();
  addresses_ = context().addressedBuffers().add(*this);
}

std::vector<uint64_t> MemoryObject::addresses() const {
  if (!parent() || !isBuffer()) return addresses_;
  std::vector<uint64_t> addresses = parent_->addresses();
  for (uint64_t &address : addresses) address += origin();
  return addresses;
}

void MemoryObject::setContentSize(const MemoryObject &size) {
  std::lock_guard lock(mutex_);
  contentSize_ = WeakReference(size);
  hasContentSize_ = true;
}

Ref<MemoryObject> MemoryObject::contentSize() const {
  if (!hasContentSize_) return {};
  std::lock_guard lock(mutex_);
  return contentSize_.lock<MemoryObject>();
}

void *MemoryObject::addMapping(const Region &region, bool writes) {
  std::lock_guard lock(mutex_);
  if (mappings_.empty()) longestMapping_ = 0;
  if (writes) {
    const Interval bytes = region.bounds();
    for (auto near = mappings_.lower_bound(bytes.begin - std::min(bytes.begin, longestMapping_));
         near != mappings_.end() && near->first < bytes.end; ++near)
      require(!near->second.writes || !near->second.region.overlaps(region), CL_INVALID_OPERATION,
              "bytes {} to {} are already mapped for writing", near->first, near->second.region.bounds().end);
    longestMapping_ = std::max(longestMapping_, bytes.size());
  }
  mappings_.emplace(region.start, Mapping{region, writes});
  return host() + region.start;
}

MemoryObject::Mapping MemoryObject::removeMapping(const void *address) {
  std::lock_guard lock(mutex_);
  const uint64_t start = reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(host());
  auto found = mappings_.lower_bound(start);
  require(found != mappings_.end() && found->first == start, CL_INVALID_VALUE,
          "{} is not the address of a mapping of this object", address);
  return mappings_.extract(found).mapped();
}

void MemoryObject::cancelMapping(const Region &region, bool writes) {
  std::lock_guard lock(mutex_);
  auto [first, last] = mappings_.equal_range(region.start);
  auto own = std::find_if(first, last, [&](const auto &entry) {
    return entry.second.writes == writes && entry.second.region.extent == region.extent;
  });
  if (own != last) mappings_.erase(own);
}

size_t MemoryObject::mappingCount() const {
  std::lock_guard lock(mutex_);
  return mappings_.size();
}

} // namespace weft
