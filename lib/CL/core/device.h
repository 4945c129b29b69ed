#pragma once

#include "CL/core/object.h"
#include "binary/compiler_protocol.h"
#include "devices/driver.h"

namespace weft {

class Device final : public Object {
public:
  static constexpr ObjectKind kind = ObjectKind::Device;

  explicit Device(std::unique_ptr<driver::Device> driver)
      : Object(kind), driver_(std::move(driver)), capabilities_(driver_->capabilities()) {}

  driver::Device &driver() const { return *driver_; }
  const driver::Capabilities &capabilities() const { return capabilities_; }

  /// The driver's extensions, and those that core provides for every device.
  std::vector<driver::Feature> extensions() const;
  Language language() const;

  /// Carries the copies that bring buffers to where they are needed.
  driver::Stream &transferStream();

private:
  const std::unique_ptr<driver::Device> driver_;
  const driver::Capabilities &capabilities_;
  std::mutex mutex_;
  std::unique_ptr<driver::Stream> transferStream_;
};

/// Devices live as long as the process.
using Devices = std::vector<Device *>;

inline bool contains(const Devices &devices, const Device &device) {
  return std::ranges::find(devices, &device) != devices.end();
}

/// The one platform. It is never destroyed, so that commands can still be running while the process exits.
class Platform final : public Object {
public:
  static constexpr ObjectKind kind = ObjectKind::Platform;

  /// The first call discovers the devices.
  static Platform &instance();

  const Devices &devices() const { return devices_; }

  /// Those that all devices have.
  std::vector<driver::Feature> extensions() const;

private:
  Platform();

  Devices devices_;
};

} // namespace weft
