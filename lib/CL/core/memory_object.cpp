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
  for (const Mapping &mapping : mappings_)
    require(!(writes && mapping.writes && mapping.region.overlaps(region)), CL_INVALID_OPERATION,
            "bytes {} to {} are already mapped for writing", mapping.region.start, mapping.region.bounds().end);
  mappings_.push_back({region, writes});
  return host() + region.start;
}

MemoryObject::Mapping MemoryObject::removeMapping(const void *address) {
  std::lock_guard lock(mutex_);
  auto found =
      std::ranges::find_if(mappings_, [&](const Mapping &mapping) { return host() + mapping.region.start == address; });
  require(found != mappings_.end(), CL_INVALID_VALUE, "{} is not the address of a mapping of this object", address);
  Mapping removed = *found;
  mappings_.erase(found);
  return removed;
}

size_t MemoryObject::mappingCount() const {
  std::lock_guard lock(mutex_);
  return mappings_.size();
}

} // namespace weft
