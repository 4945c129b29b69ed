#include "CL/core/context.h"

#include "CL/core/queue.h"
#include "support/fork.h"
#include "support/log.h"

namespace weft {

Context::Context(Devices devices, std::vector<cl_context_properties> properties, ErrorCallback errorCallback)
    : Object(kind), devices_(std::move(devices)), properties_(std::move(properties)),
      errorCallback_(std::move(errorCallback)) {
  requireOwnDevices();
  for (Device *device : devices_) instances_.emplace(device, device->open());
  for (Device *device : devices_) {
    deviceReferences_.emplace_back(*device);
    auto *peering = driver::ability<driver::Peering>(driverOf(*device));
    for (Device *other : devices_)
      if (peering && other != device) peering->meet(driverOf(*other));
  }
}

void Context::requireOwnDevices() const {
  for (const Device *device : devices_)
    require(!forkCount() || device->capabilities().survivesFork, CL_DEVICE_NOT_AVAILABLE,
            "the device {} belongs to the process that this one was forked from", device->capabilities().name);
}

void Context::addQueue(const Object &queue) {
  std::lock_guard lock(queuesMutex_);
  if (queues_.size() == queues_.capacity()) {
    std::erase_if(queues_, [](const WeakReference &earlier) { return !earlier.lock<Object>(); });
    // The next sweep comes after at least as many additions as this one kept.
    queues_.reserve(2 * queues_.size());
  }
  queues_.emplace_back(queue);
}

std::vector<WeakReference> Context::queues() const {
  std::lock_guard lock(queuesMutex_);
  return queues_;
}

void Context::setDefaultQueue(const Queue &queue) {
  std::lock_guard lock(queuesMutex_);
  defaultQueues_[&queue.device()] = WeakReference(queue);
  hasDefaultQueues_ = true;
}

Ref<Queue> Context::defaultQueue(const Device &device) const {
  std::lock_guard lock(queuesMutex_);
  auto found = defaultQueues_.find(&device);
  return found == defaultQueues_.end() ? Ref<Queue>() : found->second.lock<Queue>();
}

uint64_t Context::defaultQueueArgument(const Device &device) const {
  const Ref<Queue> queue = hasDefaultQueues_ ? defaultQueue(device) : Ref<Queue>();
  return queue ? queue->argument() : 0;
}

void report(const Context *context, const char *message) noexcept {
  log(message);
  if (context) context->notify(message);
}

void report(const Context *context, const char *action, const Error &error) noexcept {
  try {
    report(context, fmt::format("{}: {} (error {})", action, error.what(), error.code()).c_str());
  } catch (const std::exception &) {
    report(context, error.what());
  }
}

} // namespace weft
