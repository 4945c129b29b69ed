#pragma once

#include "weftd/memory.h"

namespace weftd {

/// The client keeps an image's pixels in a buffer. This is an image over that buffer where the device can make one.
/// Otherwise it is a separate image, which is filled before each launch and emptied after it.
class Image {
public:
  Image(const cl::Context &context, const weft::driver::Capabilities &device, Memory &memory,
        const CreateImage &request);

  cl_mem handle() const { return image_(); }

  void beforeLaunch(Steps &steps) const;
  void afterLaunch(Steps &steps, bool isWritten);

private:
  void copyRows(Steps &steps, bool toDense) const;

  const weft::driver::ImageLayout layout_;
  const Memory::Place pixels_;
  cl::Memory image_;
  bool isSeparate_ = false;
  cl::Buffer dense_; ///< If it is separate, and its rows have padding that OpenCL's copies cannot skip.
  cl::Event lastUse_;
};

/// From the CLK_* bits of OpenCL C.
cl::Sampler createSampler(const cl::Context &context, uint64_t bits);

} // namespace weftd
