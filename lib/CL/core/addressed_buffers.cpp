#include "CL/core/addressed_buffers.h"

#include "CL/core/memory_object.h"

namespace weft {

std::vector<uint64_t> AddressedBuffers::add(MemoryObject &buffer) {
  std::vector<uint64_t> addresses;
  decltype(buffers_) entries;
  for (Device *device : buffer.context().devices())
    entries.emplace(Key{device, addresses.emplace_back(buffer.locate(*device, {}).addressed().start)}, &buffer);
  std::lock_guard lock(mutex_);
  buffers_.merge(entries);
  return addresses;
}

void AddressedBuffers::remove(const MemoryObject &buffer, std::span<const uint64_t> addresses) noexcept {
  std::lock_guard lock(mutex_);
  for (size_t index = 0; index < addresses.size(); ++index) {
    auto entry = buffers_.lower_bound({buffer.context().devices()[index], addresses[index]});
    while (entry->second != &buffer) ++entry;
    buffers_.erase(entry);
  }
}

Ref<MemoryObject> AddressedBuffers::find(const Device &device, uint64_t address) const {
  std::lock_guard lock(mutex_);
  auto entry = buffers_.lower_bound({&device, address});
  if (entry == buffers_.end()) return {};
  const auto &[start, buffer] = *entry;
  bool isFound = start.first == &device && address - start.second <= buffer->size() && buffer->tryAddReference();
  return Ref<MemoryObject>::adopt(isFound ? buffer : nullptr);
}

} // namespace weft
