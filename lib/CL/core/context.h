#pragma once

#include "CL/core/addressed_buffers.h"
#include "CL/core/built_in/code.h"
#include "CL/core/shared_memory.h"

namespace weft {

class Queue;

class Context final : public Object {
public:
  static constexpr ObjectKind kind = ObjectKind::Context;
  using ErrorCallback = std::function<void(const char *message)>;

  Context(Devices devices, std::vector<cl_context_properties> properties, ErrorCallback errorCallback);

  const Devices &devices() const { return devices_; }
  const std::vector<cl_context_properties> &properties() const { return properties_; }
  DestructorCallbacks &destructorCallbacks() { return destructorCallbacks_; }
  SharedMemory &sharedMemory() { return sharedMemory_; }
  AddressedBuffers &addressedBuffers() { return addressedBuffers_; }
  BuiltInCode &builtInCode() { return builtInCode_; }
  Context *errorContext() override { return this; }

  /// The device must be one of the context's.
  const std::shared_ptr<DeviceInstance> &instanceOf(const Device &device) const { return instances_.at(&device); }
  driver::Device &driverOf(const Device &device) const { return instanceOf(device)->driver(); }

  /// Throws in a forked child if a device belongs to the parent.
  void requireOwnDevices() const;

  /// Whether new memory gets a `driver::Shadow`. A device that does not check kernels would write it unseen.
  bool shadowsMemory() const {
    return std::ranges::all_of(devices_, [](const Device *device) { return device->capabilities().checksKernels; });
  }

  /// The queue must have its handle.
  void addQueue(const Object &queue);
  /// Some may be gone.
  std::vector<WeakReference> queues() const;

  /// The device queue that `get_default_queue` gives. The context does not keep it alive. It must have its handle.
  void setDefaultQueue(const Queue &queue);
  /// Null if there is none.
  Ref<Queue> defaultQueue(const Device &device) const;
  uint64_t defaultQueueArgument(const Device &device) const;

  /// The largest value that a capability has on any device.
  template <class Capability> auto largest(Capability capability) const {
    auto of = [&](const Device *device) { return std::invoke(capability, device->capabilities()); };
    return of(std::ranges::max(devices_, {}, of));
  }

  bool offers(std::string_view feature) const {
    return largest([&](const driver::Capabilities &device) { return device.offers(feature); });
  }

  void notify(const char *message) const {
    if (errorCallback_) errorCallback_(message);
  }

private:
  DestructorCallbacks destructorCallbacks_;
  const Devices devices_;
  std::vector<Ref<Device>> deviceReferences_;
  std::map<const Device *, std::shared_ptr<DeviceInstance>> instances_;
  const std::vector<cl_context_properties> properties_;
  const ErrorCallback errorCallback_;
  SharedMemory sharedMemory_{*this};
  AddressedBuffers addressedBuffers_;
  BuiltInCode builtInCode_;
  mutable std::mutex queuesMutex_;
  std::vector<WeakReference> queues_;
  std::map<const Device *, WeakReference> defaultQueues_;
  std::atomic<bool> hasDefaultQueues_ = false; ///< Spares each launch the lock.
};

/// An object that belongs to a context, and keeps it alive.
class ContextObject : public Object {
public:
  Context &context() const { return context_; }
  Context *errorContext() override { return &context_; }

  /// For an object that the context itself owns, which would otherwise keep both alive for ever.
  void disownContext() { ownedContext_ = {}; }

protected:
  ContextObject(ObjectKind kind, Context &context) : Object(kind), context_(context), ownedContext_(context) {}

private:
  Context &context_;
  Ref<Context> ownedContext_;
};

/// Tells the log, and the context's callback if there is one. Call it under no lock.
void report(const Context *context, const char *message) noexcept;
/// Tells them why `action` failed.
void report(const Context *context, const char *action, const Error &error) noexcept;

} // namespace weft
