#pragma once

#include "devices/abilities.h"

#include <mutex>

namespace weft {

/// One life of a device. A remote device gets a new one after its server has restarted. A context keeps the instance
/// that it began with, so its objects can never reach the memory of a later one.
class DeviceInstance {
public:
  explicit DeviceInstance(std::unique_ptr<driver::Device> driver) : driver_(std::move(driver)) {}

  driver::Device &driver() const { return *driver_; }

  /// Carries the copies that bring buffers to where they are needed.
  driver::Stream &transferStream() {
    std::lock_guard lock(mutex_);
    if (!transferStream_) transferStream_ = driver_->createStream();
    return *transferStream_;
  }

private:
  const std::unique_ptr<driver::Device> driver_;
  std::mutex mutex_;
  std::unique_ptr<driver::Stream> transferStream_;
};

} // namespace weft
