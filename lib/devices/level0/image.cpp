#include "devices/level0/image.h"

#include "devices/common/kernel_library.h"
#include "devices/level0/commands.h"

#include <bit>

namespace weft::level0 {
namespace {

/// A filter in software takes about 300 instructions, in which a GPU copies about this much.
constexpr uint64_t copiedBytesPerItem = 8;

/// Those that a list keeps for later launches.
constexpr size_t keptTextures = 4;

ze_image_format_t textureFormatOf(const driver::ImageLayout &layout) {
  constexpr ze_image_format_layout_t layouts[3][3] = {
      {ZE_IMAGE_FORMAT_LAYOUT_8, ZE_IMAGE_FORMAT_LAYOUT_8_8, ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8},
      {ZE_IMAGE_FORMAT_LAYOUT_16, ZE_IMAGE_FORMAT_LAYOUT_16_16, ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16},
      {ZE_IMAGE_FORMAT_LAYOUT_32, ZE_IMAGE_FORMAT_LAYOUT_32_32, ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32}};
  const unsigned channelBytes = layout.format.filteredChannelBytes(), channels = layout.pixelBytes / channelBytes;
  const cl_channel_type type = layout.format.type;
  return {layouts[std::countr_zero(channelBytes)][std::countr_zero(channels)],
          type == CL_FLOAT || type == CL_HALF_FLOAT         ? ZE_IMAGE_FORMAT_TYPE_FLOAT
          : type == CL_SNORM_INT8 || type == CL_SNORM_INT16 ? ZE_IMAGE_FORMAT_TYPE_SNORM
                                                            : ZE_IMAGE_FORMAT_TYPE_UNORM,
          ZE_IMAGE_FORMAT_SWIZZLE_R,
          channels >= 2 ? ZE_IMAGE_FORMAT_SWIZZLE_G : ZE_IMAGE_FORMAT_SWIZZLE_0,
          channels == 4 ? ZE_IMAGE_FORMAT_SWIZZLE_B : ZE_IMAGE_FORMAT_SWIZZLE_0,
          channels == 4 ? ZE_IMAGE_FORMAT_SWIZZLE_A : ZE_IMAGE_FORMAT_SWIZZLE_1};
}

} // namespace

Image::Image(const Gpu &gpu, uint64_t pixels, const driver::ImageLayout &layout)
    : gpu_(gpu), pixels_(std::bit_cast<const void *>(pixels)), layout_(layout),
      description_(gpu, Memory::Place::Shared, sizeof(abi::Image)),
      argument_(driver::imageArgument(description_.address(), layout)) {
  new (description_.pointer()) abi::Image(driver::describeImage(pixels, layout));
}

bool Image::isWorthATexture(uint64_t items) const {
  const uint64_t maxSide = layout_.type == CL_MEM_OBJECT_IMAGE2D   ? gpu_.images.maxImageDims2D
                           : layout_.type == CL_MEM_OBJECT_IMAGE3D ? gpu_.images.maxImageDims3D
                                                                   : 0;
  // The copy takes no pitches.
  return std::ranges::max(layout_.size) <= maxSide && layout_.format.filteredChannelBytes() &&
         !layout_.whole().hasGaps() && layout_.bytes() / copiedBytesPerItem <= items;
}

std::vector<ze_image_handle_t> Textures::fill(ze_command_list_handle_t list, std::span<const Image *const> images,
                                              InUse &used) {
  std::vector<ze_image_handle_t> handles;
  if (images.empty()) return handles;
  // An earlier launch may still be reading one.
  appendBarrier(list, nullptr);
  for (const Image *image : images) {
    if (size_t first = std::ranges::find(images, image) - images.begin(); first < handles.size()) {
      handles.push_back(handles[first]);
      continue;
    }
    handles.push_back(used.emplace_back(take(image->layout(), handles))->handle.get());
    check(api().zeCommandListAppendImageCopyFromMemory(list, handles.back(), image->pixels(), nullptr, nullptr, 0,
                                                       nullptr),
          "copy an image to a texture");
  }
  appendBarrier(list, nullptr);
  return handles;
}

std::shared_ptr<const Textures::Texture> Textures::take(const driver::ImageLayout &layout,
                                                        std::span<const ze_image_handle_t> taken) {
  auto found = std::ranges::find_if(recent_, [&](const auto &texture) {
    return texture->layout.type == layout.type && texture->layout.format == layout.format &&
           texture->layout.size == layout.size && !std::ranges::count(taken, texture->handle.get());
  });
  if (found != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, found);
    return recent_.front();
  }
  ze_image_desc_t description{.stype = ZE_STRUCTURE_TYPE_IMAGE_DESC,
                              .type = layout.type == CL_MEM_OBJECT_IMAGE3D ? ZE_IMAGE_TYPE_3D : ZE_IMAGE_TYPE_2D,
                              .format = textureFormatOf(layout),
                              .width = layout.size[0],
                              .height = static_cast<uint32_t>(layout.size[1]),
                              .depth = static_cast<uint32_t>(layout.size[2])};
  recent_.push_front(std::make_shared<Texture>(
      Texture{layout, create<decltype(Texture::handle)>("create a texture", api().zeImageCreate, gpu_.context,
                                                        gpu_.device, &description)}));
  if (recent_.size() > keptTextures) recent_.pop_back();
  return recent_.front();
}

} // namespace weft::level0
