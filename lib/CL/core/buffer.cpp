#include "CL/core/buffer.h"

namespace weft {

Buffer::Buffer(Context &context, cl_mem_flags flags, size_t size, void *hostPointer,
               std::vector<cl_mem_properties> properties)
    : ContextObject(kind, context), storage_(ownStorage_.emplace(context, size, flags, hostPointer)), flags_(flags),
      size_(size), properties_(std::move(properties)) {}

Buffer::Buffer(Buffer &parent, cl_mem_flags flags, Interval bytes)
    : ContextObject(kind, parent.context()), parent_(parent), storage_(parent.storage_), flags_(flags),
      origin_(bytes.begin), size_(bytes.size()) {}

void *Buffer::addMapping(Interval bytes, bool writes) {
  std::lock_guard lock(mutex_);
  for (const Mapping &mapping : mappings_)
    require(!(writes && mapping.writes && mapping.bytes.overlaps(bytes)), CL_INVALID_OPERATION,
            "bytes {} to {} are already mapped for writing", mapping.bytes.begin, mapping.bytes.end);
  mappings_.push_back({bytes, writes});
  return host() + bytes.begin;
}

void Buffer::removeMapping(const void *address) {
  std::lock_guard lock(mutex_);
  auto found =
      std::ranges::find_if(mappings_, [&](const Mapping &mapping) { return host() + mapping.bytes.begin == address; });
  require(found != mappings_.end(), CL_INVALID_VALUE, "{} is not the address of a mapping of this buffer", address);
  mappings_.erase(found);
}

size_t Buffer::mappingCount() const {
  std::lock_guard lock(mutex_);
  return mappings_.size();
}

} // namespace weft
