#pragma once

#include "binary/launch_abi.h"
#include "devices/driver.h"

namespace weft::cpu {

/// What the image functions of lib/kernel can do.
driver::ImageCapabilities imageCapabilities();

class Image final : public driver::Image {
public:
  Image(uint64_t address, const driver::ImageLayout &layout);
  uint64_t argument() const override;

private:
  const abi::Image description_;
  const uint16_t tag_;
};

} // namespace weft::cpu
