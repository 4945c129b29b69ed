#include "devices/cpu/device_events.h"

#include "binary/service_abi.h"
#include "devices/capabilities.h"

#include <cstring>

namespace weft::cpu {

void DeviceEvents::Event::capture(uint64_t *times) {
  const std::array both{ownNanoseconds, allNanoseconds};
  if (status == CL_COMPLETE)
    std::memcpy(times, both.data(), sizeof both);
  else if (status > CL_COMPLETE)
    captures.push_back(times);
}

uint64_t DeviceEvents::create(bool isUser) {
  if (unused_.empty()) {
    if (events_.size() == driver::enqueueLimits.events) return abi::nullEvent;
    unused_.push_back(events_.size());
    events_.emplace_back();
  }
  const uint32_t index = unused_.back();
  unused_.pop_back();
  Event &event = events_[index];
  event = {.generation = event.generation + 1, .references = 1, .isUser = isUser};
  return uint64_t{event.generation} << 32 | index;
}

DeviceEvents::Event *DeviceEvents::find(uint64_t handle) {
  Event *event = static_cast<uint32_t>(handle) < events_.size() ? &events_[static_cast<uint32_t>(handle)] : nullptr;
  return event && event->references && event->generation == handle >> 32 ? event : nullptr;
}

void DeviceEvents::release(uint64_t handle) {
  if (Event *event = find(handle); event && --event->references == 0) unused_.push_back(handle);
}

} // namespace weft::cpu
