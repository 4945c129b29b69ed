#include "CL/core/storage.h"

#include "CL/core/event.h"

#include <bit>
#include <cstring>

namespace weft {
namespace {

constexpr uint64_t onHost = uint64_t{1} << Storage::maxDiscreteDevices;

driver::Endpoint hostEndpoint(const std::byte *base, const Region &region) {
  return {nullptr, region.shifted(reinterpret_cast<uintptr_t>(base))};
}

bool reaches(driver::Device &source, const driver::Device &target) {
  const auto *peering = driver::ability<driver::Peering>(source);
  return peering && peering->reaches(target);
}

} // namespace

Storage::Storage(Context &context, size_t size, cl_mem_flags flags, std::span<std::byte> given)
    : context_(context), size_(size), host_(given.data()) {
  for (Device *device : context.devices())
    if (flags & CL_MEM_ALLOC_HOST_PTR && !pinned_)
      if (auto *pinning = driver::ability<driver::Pinning>(context.driverOf(*device)))
        pinned_ = pinning->allocatePinned(size);
  if (pinned_) {
    host_ = std::bit_cast<std::byte *>(pinned_->address());
  } else if (!(flags & CL_MEM_USE_HOST_PTR)) {
    owned_ = HostMemory(size);
    host_ = owned_.data();
  }
  if (flags & CL_MEM_COPY_HOST_PTR) std::memcpy(host_, given.data(), given.size());
  if (!given.data() && context.shadowsMemory()) shadow_.emplace(reinterpret_cast<uintptr_t>(host_), size);
  bool isShared = flags & sharedBlockFlag || (flags & CL_MEM_USE_HOST_PTR && context.sharedMemory().bytesFrom(host_));
  for (Device *device : context.devices()) {
    const driver::Capabilities &has = device->capabilities();
    if (!has.sharesHostMemory && (!isShared || !has.sharedVirtualMemory || has.copiesSharedMemory))
      replicas_.push_back({.device = device});
  }
  require(replicas_.size() <= maxDiscreteDevices, CL_OUT_OF_RESOURCES,
          "a buffer can be shared by at most {} devices with their own memory", maxDiscreteDevices);
  // Undefined contents need no copying.
  const Places everywhere = onHost | ((Places{1} << replicas_.size()) - 1);
  complete_ = given.data() ? onHost : everywhere;
  if (!replicas_.empty()) valid_ = {{0, complete_}, {size, 0}};
}

Storage::~Storage() = default;

Storage::Replica *Storage::replicaOn(const Device *device) {
  auto replica = std::ranges::find(replicas_, device, &Replica::device);
  return replica == replicas_.end() ? nullptr : &*replica;
}

void Storage::install(Replica &replica, std::unique_ptr<driver::Memory> memory) const {
  if (shadow_) replica.shadow = std::make_unique<driver::ShadowedMemory>(memory->address(), size_);
  replica.memory = std::move(memory);
}

Storage::Places Storage::place(const Replica *replica) const {
  return replica ? Places{1} << (replica - replicas_.data()) : onHost;
}

driver::Endpoint Storage::locate(Device &device, const Region &region) {
  Replica *replica = replicaOn(&device);
  if (!replica) return hostEndpoint(host_, region);
  std::lock_guard lock(mutex_);
  if (!replica->memory) install(*replica, context_.driverOf(device).allocate(size_));
  return {replica->memory.get(), region};
}

void Storage::allocateAddressed() {
  for (Replica &replica : replicas_)
    if (!replica.memory) install(replica, driver::allocateAddressed(context_.driverOf(*replica.device), size_));
}

std::map<uint64_t, Storage::Places>::iterator Storage::splitAt(uint64_t position) {
  return valid_.try_emplace(position, std::prev(valid_.upper_bound(position))->second).first;
}

void Storage::mergeSegments(Interval bytes) {
  // The first segment has no predecessor, and the last entry only marks the end.
  for (auto segment = valid_.lower_bound(std::max<uint64_t>(bytes.begin, 1));
       segment->first <= bytes.end && segment->first < size_;)
    segment = segment->second == std::prev(segment)->second ? valid_.erase(segment) : std::next(segment);
}

Ref<Event> Storage::planTransfer(const Replica *source, const Replica *target, Interval bytes,
                                 std::span<const Ref<Event>> waits) {
  auto endpoint = [&, region = Region::linear(bytes.begin, bytes.size())](const Replica *replica) {
    return replica ? driver::Endpoint{replica->memory.get(), region} : hostEndpoint(host_, region);
  };
  driver::Copy copy{endpoint(source), endpoint(target),
                    source && target ? &context_.driverOf(*target->device) : nullptr};
  Events prerequisites(waits);
  if (!transfers_.empty()) prerequisites.append(transfers_.back().event);
  auto event = makeRef<Event>(context_, *(source ? source : target)->device, copy, std::move(prerequisites));
  transfers_.push_back({event, bytes, place(source), place(target)});
  return event;
}

/// What follows a failed transfer fails too, without running. So the bytes are still where they came from; but that
/// device may be the lost one, and is not asked again if another place has them.
void Storage::forgetEndedTransfers() {
  transfers_.erase(transfers_.begin(), std::ranges::find_if(transfers_, [](const Transfer &transfer) {
                     return transfer.event->status() != CL_COMPLETE;
                   }));
  if (transfers_.empty() || transfers_.front().event->status() >= 0) return;
  complete_ = 0;
  for (; !transfers_.empty(); transfers_.pop_back()) {
    const Transfer &undone = transfers_.back();
    for (auto segment = splitAt(undone.bytes.begin), end = splitAt(undone.bytes.end); segment != end; ++segment) {
      Places rest = segment->second & ~undone.target & ~(undone.source == onHost ? 0 : undone.source);
      segment->second = rest ? rest : undone.source;
    }
  }
}

void Storage::acquire(const Device *device, Interval bytes, Access access, Events &prerequisites, size_t waits) {
  if (replicas_.empty() || bytes.size() == 0) return;
  // Starting a transfer can end in the application's error callback, so it waits until the lock is released.
  Event::Batch transfers;
  std::lock_guard lock(mutex_);
  forgetEndedTransfers();
  Replica *target = replicaOn(device);
  if (access == Access::Read && complete_ & place(target)) {
    if (!transfers_.empty()) prerequisites.append(transfers_.back().event);
    return;
  }
  // Each transfer follows the one before, so only the first needs the command's waits.
  std::span<const Ref<Event>> unmet(prerequisites.begin(), waits);
  auto first = splitAt(bytes.begin), last = splitAt(bytes.end);
  for (auto segment = first; segment != last; ++segment) {
    Interval part{segment->first, std::next(segment)->first};
    Places &valid = segment->second;
    if (access == Access::Overwrite || valid & place(target)) continue;
    const Replica *source = valid & onHost ? nullptr : &replicas_[std::countr_zero(valid)];
    if (source && target && !reaches(context_.driverOf(*source->device), context_.driverOf(*target->device))) {
      transfers.add(planTransfer(std::exchange(source, nullptr), nullptr, part, std::exchange(unmet, {})));
      valid |= onHost;
    }
    transfers.add(planTransfer(source, target, part, std::exchange(unmet, {})));
    valid |= place(target);
  }
  if (access != Access::Read) {
    first->second = place(target);
    valid_.erase(std::next(first), last);
    complete_ &= place(target);
  }
  if (bytes.size() == size_) complete_ |= place(target);
  mergeSegments(bytes);
  if (!transfers_.empty()) prerequisites.append(transfers_.back().event);
}

bool Storage::isValidOn(const Device *device, Interval bytes) {
  if (replicas_.empty() || bytes.size() == 0) return true;
  std::lock_guard lock(mutex_);
  return std::all_of(std::prev(valid_.upper_bound(bytes.begin)), valid_.lower_bound(bytes.end),
                     [wanted = place(replicaOn(device))](const auto &segment) { return segment.second & wanted; });
}

} // namespace weft
