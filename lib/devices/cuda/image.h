#pragma once

#include "devices/cuda/gpu.h"
#include "devices/driver.h"

#include <map>

namespace weft::cuda {

/// Rows of pixels in the GPU's memory. Kernels address them by a description, or sample them as a texture.
class Image final : public driver::Image {
public:
  Image(Gpu &gpu, uint64_t pixels, const driver::ImageLayout &layout);

  uint64_t argument() const override { return argument_; }

  /// Whether the texture units take its type, format, size and alignment.
  bool isTexture() const { return isTexture_; }
  /// For a sampler's CLK_* bits. It lives as long as the image. Any thread may call this.
  TextureHandle texture(uint32_t sampler) const;

private:
  Gpu &gpu_;
  const std::unique_ptr<driver::Memory> description_;
  const uint64_t argument_;
  TextureRows rows_;
  bool isTexture_ = false;

  mutable std::mutex mutex_;
  mutable std::map<uint32_t, OwnedTexture> textures_;
};

} // namespace weft::cuda
