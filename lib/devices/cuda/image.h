#pragma once

#include "devices/cuda/mirror.h"
#include "devices/driver.h"

#include <atomic>

namespace weft::cuda {

/// Rows of pixels in the GPU's memory. Kernels address them by a description, or sample them as a texture.
class Image final : public driver::Image {
public:
  Image(Gpu &gpu, uint64_t pixels, const driver::ImageLayout &layout);

  uint64_t argument() const override { return argument_; }

  /// Whether the texture units take its type, format, size and alignment.
  bool isTexture() const { return isTexture_; }
  /// Makes the mirror of a 3-D image, before it is first sampled. If the GPU has no room, the image is no texture from
  /// then on.
  void prepareTexture() const;
  /// Null for a 2-D image. It has been prepared.
  Mirror *mirror() const { return mirror_.get(); }
  /// For a sampler's CLK_* bits. It lives as long as the image. Any thread may call this.
  TextureHandle texture(uint32_t sampler) const;

private:
  Gpu &gpu_;
  const std::unique_ptr<driver::Memory> description_;
  const uint64_t argument_;
  const driver::ImageLayout layout_;
  TextureRows rows_;
  mutable std::atomic<bool> isTexture_ = false;

  mutable std::mutex mutex_;
  mutable std::unique_ptr<Mirror> mirror_;
  mutable std::map<uint32_t, OwnedTexture> textures_;
};

} // namespace weft::cuda
