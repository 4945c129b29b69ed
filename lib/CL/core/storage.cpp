#include "CL/core/storage.h"

#include "CL/core/event.h"

#include <bit>
#include <cstring>

namespace weft {
namespace {

constexpr uint64_t onHost = uint64_t{1} << Storage::maxDiscreteDevices;
constexpr uint64_t everywhere = ~uint64_t{0};

driver::Endpoint hostEndpoint(const std::byte *base, const Region &region) {
  return {driver::AddressSpace::Host, region.shifted(reinterpret_cast<uintptr_t>(base))};
}

driver::Endpoint deviceEndpoint(const driver::Memory &memory, const Region &region) {
  return {driver::AddressSpace::Device, region.shifted(memory.address())};
}

} // namespace

Storage::Storage(Context &context, size_t size, cl_mem_flags flags, std::span<std::byte> given)
    : context_(context), size_(size), host_(given.data()) {
  if (!(flags & CL_MEM_USE_HOST_PTR)) {
    owned_ = HostMemory(size);
    host_ = owned_.data();
  }
  if (flags & CL_MEM_COPY_HOST_PTR) std::memcpy(host_, given.data(), given.size());
  bool isShared = flags & sharedBlockFlag || (flags & CL_MEM_USE_HOST_PTR && context.sharedMemory().bytesFrom(host_));
  for (Device *device : context.devices()) {
    const driver::Capabilities &has = device->capabilities();
    if (!has.sharesHostMemory && (!isShared || !has.sharedVirtualMemory || has.copiesSharedMemory))
      replicas_.push_back({device, nullptr});
  }
  require(replicas_.size() <= maxDiscreteDevices, CL_OUT_OF_RESOURCES,
          "a buffer can be shared by at most {} devices with their own memory", maxDiscreteDevices);
  // Undefined contents need no copying.
  if (!replicas_.empty()) valid_ = {{0, given.data() ? onHost : everywhere}, {size, 0}};
}

Storage::~Storage() = default;

Storage::Replica *Storage::replicaOn(const Device *device) {
  auto replica = std::ranges::find(replicas_, device, &Replica::device);
  return replica == replicas_.end() ? nullptr : &*replica;
}

Storage::Places Storage::place(const Replica *replica) const {
  return replica ? Places{1} << (replica - replicas_.data()) : onHost;
}

driver::Endpoint Storage::locate(Device &device, const Region &region) {
  Replica *replica = replicaOn(&device);
  if (!replica) return hostEndpoint(host_, region);
  std::lock_guard lock(mutex_);
  if (!replica->memory) replica->memory = device.driver().allocate(size_);
  return deviceEndpoint(*replica->memory, region);
}

void Storage::allocateAddressed() {
  for (Replica &replica : replicas_)
    if (!replica.memory) replica.memory = replica.device->driver().allocateAddressed(size_);
}

std::map<uint64_t, Storage::Places>::iterator Storage::splitAt(uint64_t position) {
  return valid_.try_emplace(position, std::prev(valid_.upper_bound(position))->second).first;
}

Ref<Event> Storage::planTransfer(const Replica *source, const Replica *target, Interval bytes, Events prerequisites) {
  auto endpoint = [&, region = Region::linear(bytes.begin, bytes.size())](const Replica *replica) {
    return replica ? deviceEndpoint(*replica->memory, region) : hostEndpoint(host_, region);
  };
  driver::Copy copy{endpoint(source), endpoint(target), source && target ? &target->device->driver() : nullptr};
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
  for (; !transfers_.empty(); transfers_.pop_back()) {
    const Transfer &undone = transfers_.back();
    for (auto segment = splitAt(undone.bytes.begin), end = splitAt(undone.bytes.end); segment != end; ++segment) {
      Places rest = segment->second & ~undone.target & ~(undone.source == onHost ? 0 : undone.source);
      segment->second = rest ? rest : undone.source;
    }
  }
}

void Storage::acquire(const Device *device, Interval bytes, Access access, Events &prerequisites) {
  if (replicas_.empty() || bytes.size() == 0) return;
  // Starting a transfer can end in the application's error callback, so it waits until the lock is released.
  Event::Batch transfers;
  std::lock_guard lock(mutex_);
  forgetEndedTransfers();
  Replica *target = replicaOn(device);
  auto first = splitAt(bytes.begin), last = splitAt(bytes.end);
  for (auto segment = first; segment != last; ++segment) {
    Interval part{segment->first, std::next(segment)->first};
    Places &valid = segment->second;
    if (access == Access::Overwrite || valid & place(target)) continue;
    const Replica *source = valid & onHost ? nullptr : &replicas_[std::countr_zero(valid)];
    if (source && target && !source->device->driver().reaches(target->device->driver())) {
      transfers.add(planTransfer(std::exchange(source, nullptr), nullptr, part, prerequisites));
      valid |= onHost;
    }
    transfers.add(planTransfer(source, target, part, prerequisites));
    valid |= place(target);
  }
  if (access != Access::Read) {
    first->second = place(target);
    valid_.erase(std::next(first), last);
  }
  if (!transfers_.empty()) prerequisites.append(transfers_.back().event);
}

bool Storage::isValidOn(const Device *device, Interval bytes) {
  if (replicas_.empty() || bytes.size() == 0) return true;
  std::lock_guard lock(mutex_);
  return std::all_of(std::prev(valid_.upper_bound(bytes.begin)), valid_.lower_bound(bytes.end),
                     [wanted = place(replicaOn(device))](const auto &segment) { return segment.second & wanted; });
}

} // namespace weft
