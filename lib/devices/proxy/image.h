#pragma once

#include "devices/proxy/memory.h"
#include "devices/proxy/steps.h"

namespace weft::proxy {

/// Core keeps an image's pixels in a buffer. This is an image over that buffer where the device can make one.
/// Otherwise it is a separate image, which is filled before each launch and emptied after it.
class Image final : public driver::Image {
public:
  Image(const Vendor &vendor, const driver::Capabilities &device, const driver::Endpoint &pixels,
        const driver::ImageLayout &layout);

  uint64_t argument() const override { return reinterpret_cast<uintptr_t>(image_.get()); }

  // The device's streams issue one command at a time, so these need no lock.
  void beforeLaunch(Steps &steps) const;
  void afterLaunch(Steps &steps, bool isWritten) const;

private:
  void copyRows(Steps &steps, bool toDense) const;

  const Vendor &vendor_;
  const driver::ImageLayout layout_;
  std::optional<Memory> overShared_; ///< If the pixels are in shared virtual memory.
  const Memory &pixels_;
  const size_t offset_;
  Handle<cl_mem> window_, image_;
  bool isSeparate_ = false;
  std::optional<Memory> dense_; ///< If it is separate, and its rows have padding that OpenCL's copies cannot skip.
  mutable Steps::End lastUse_;
};

} // namespace weft::proxy
