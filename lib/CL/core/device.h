#pragma once

#include "CL/core/device_instance.h"
#include "CL/core/object.h"
#include "binary/compiler_protocol.h"

namespace weft {

class Device final : public Object {
public:
  static constexpr ObjectKind kind = ObjectKind::Device;

  /// The properties of clCreateSubDevices, with their terminator.
  using Partition = std::vector<cl_device_partition_property>;

  explicit Device(std::unique_ptr<driver::Device> driver, Ref<Device> parent = {}, Partition partition = {});

  /// Null for a root device.
  Device *parent() const { return parent_.get(); }
  Device &root() { return parent_ ? parent_->root() : *this; }
  /// How a sub-device was made.
  const Partition &partition() const { return partition_; }
  /// Those along which the device can be divided, without CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE.
  cl_device_affinity_domain affinityDomains() const;

  /// Only with `Capabilities::maxSubDevices`. Memory, programs and commands go to `Context::driverOf`.
  driver::Partitioning &partitioning() const { return *driver::ability<driver::Partitioning>(first_->driver()); }
  const driver::Capabilities &capabilities() const { return capabilities_; }

  /// The driver's extensions, and those that core provides for every device.
  std::vector<driver::Feature> extensions() const;
  Language language() const;
  Inspection inspection() const {
    if (capabilities_.checksKernels) return Inspection::Checks;
    return capabilities_.refusesCode ? Inspection::Report : Inspection::None;
  }
  /// OpenCL 3.1 if it has all that this requires, and otherwise 3.0.
  cl_version version() const;
  bool takesSpirv() const { return takesSpirv_; }
  /// Whether it shares memory and semaphores with other processes.
  bool hasExternalHandles() const { return capabilities_.sharesHostMemory; }
  /// As cl_intel_unified_shared_memory has it: pointers that are good without mapping.
  bool hasUnifiedMemory() const { return capabilities_.sharedVirtualMemory && !capabilities_.copiesSharedMemory; }

  /// The instance for a new context, which works now. It may block, and throws CL_DEVICE_NOT_AVAILABLE.
  std::shared_ptr<DeviceInstance> open();
  bool isAvailable();

private:
  const Ref<Device> parent_;
  const Partition partition_;
  const std::shared_ptr<DeviceInstance> first_;
  const driver::Capabilities &capabilities_;
  const bool takesSpirv_;
  std::mutex mutex_;
  std::shared_ptr<DeviceInstance> latest_ = first_;
};

/// Root devices live as long as the process, and a context keeps its sub-devices alive.
using Devices = std::vector<Device *>;

inline bool contains(const Devices &devices, const Device &device) {
  return std::ranges::find(devices, &device) != devices.end();
}

/// The one platform. It is never destroyed, so that commands can still be running while the process exits.
class Platform final : public Object {
public:
  static constexpr ObjectKind kind = ObjectKind::Platform;

  static Platform &instance();

  /// The first call discovers them. The platform's name needs none, so the proxy driver can ask any library for it.
  const Devices &devices();

  /// Those that all devices have.
  std::vector<driver::Feature> extensions();

private:
  Platform() : Object(kind) {}

  std::once_flag discovery_;
  Devices devices_;
};

} // namespace weft
