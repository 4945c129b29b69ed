// Images are linear memory. For a filter, a kernel samples a copy in an image of the GPU's driver: a texture.
#pragma once

#include "devices/level0/memory.h"

#include <list>

namespace weft::level0 {

class Image final : public driver::Image {
public:
  Image(const Gpu &gpu, uint64_t pixels, const driver::ImageLayout &layout);

  uint64_t argument() const override { return argument_; }
  const void *pixels() const { return pixels_; }
  const driver::ImageLayout &layout() const { return layout_; }

  /// Whether a texture can hold it, and a launch of so many work-items repays the copy.
  bool isWorthATexture(uint64_t items) const;

private:
  const Gpu &gpu_;
  const void *const pixels_;
  const driver::ImageLayout layout_;
  /// It is shared memory because an argument has 48 bits for its address, and the GPU's may take more.
  const Memory description_;
  const uint64_t argument_;
};

/// The textures of one command list. Each launch fills those that it needs anew.
class Textures {
public:
  struct Texture {
    driver::ImageLayout layout;
    Owned<ze_image_handle_t, &Api::zeImageDestroy> handle;
  };
  /// Textures that commands on the list still name.
  using InUse = std::vector<std::shared_ptr<const Texture>>;

  explicit Textures(const Gpu &gpu) : gpu_(gpu) {}

  /// Appends a copy of each distinct image to a texture, between barriers. `used` must outlive those commands.
  std::vector<ze_image_handle_t> fill(ze_command_list_handle_t list, std::span<const Image *const> images, InUse &used);

private:
  std::shared_ptr<const Texture> take(const driver::ImageLayout &layout, std::span<const ze_image_handle_t> taken);

  const Gpu &gpu_;
  std::list<std::shared_ptr<const Texture>> recent_; ///< The latest first.
};

} // namespace weft::level0
