#include "devices/level0/events.h"

namespace weft::level0 {
namespace {

constexpr uint32_t poolSize = 256;

} // namespace

void EventPool::Returner::operator()(ze_event_handle_t event) const noexcept {
  if (api().zeEventHostReset(event) != ZE_RESULT_SUCCESS) return;
  std::lock_guard lock(pool->mutex_);
  pool->free_.push_back(event);
}

EventPool::Event EventPool::take() {
  std::lock_guard lock(mutex_);
  ze_event_handle_t event = nullptr;
  if (!free_.empty()) {
    event = free_.back();
    free_.pop_back();
    return {event, {this}};
  }
  if (created_ == pools_.size() * poolSize) {
    // So that returning an event cannot fail.
    free_.reserve(created_ + poolSize);
    pools_.reserve(pools_.size() + 1);
    ze_event_pool_desc_t pool{
        .stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE, .count = poolSize};
    if (isTimed_) pool.flags |= ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
    ze_device_handle_t device = gpu_.device;
    ze_event_pool_handle_t handle = nullptr;
    check(api().zeEventPoolCreate(gpu_.context, &pool, 1, &device, &handle), "create events");
    pools_.push_back(handle);
  }
  ze_event_desc_t description{.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                              .index = created_ % poolSize,
                              .signal = ZE_EVENT_SCOPE_FLAG_HOST,
                              .wait = ZE_EVENT_SCOPE_FLAG_HOST};
  check(api().zeEventCreate(pools_.back(), &description, &event), "create an event");
  ++created_;
  return {event, {this}};
}

} // namespace weft::level0
