// Images of 2 and 3 dimensions, whose channels read as floats.
#include "level0/stand_in/driver.h"

using namespace stand_in;

namespace {

void createImage(ze_context_handle_t, ze_device_handle_t, const ze_image_desc_t *description,
                 ze_image_handle_t *handle) {
  struct Texel {
    cl_channel_order order;
    uint64_t channels, channelBytes;
  };
  // In the order of the layouts' numbers.
  constexpr std::array<Texel, 9> texels{{{CL_R, 1, 1},
                                         {CL_R, 1, 2},
                                         {CL_R, 1, 4},
                                         {CL_RG, 2, 1},
                                         {CL_RGBA, 4, 1},
                                         {CL_RG, 2, 2},
                                         {CL_RGBA, 4, 2},
                                         {CL_RG, 2, 4},
                                         {CL_RGBA, 4, 4}}};
  const auto [order, channels, bytes] = texels.at(description->format.layout);
  const ze_image_format_type_t kind = description->format.type;
  expect(kind == ZE_IMAGE_FORMAT_TYPE_FLOAT ? bytes >= 2 : bytes <= 2, "the GPU has an image's format");
  const cl_channel_type type = kind == ZE_IMAGE_FORMAT_TYPE_FLOAT   ? (bytes == 4 ? CL_FLOAT : CL_HALF_FLOAT)
                               : kind == ZE_IMAGE_FORMAT_TYPE_SNORM ? (bytes == 2 ? CL_SNORM_INT16 : CL_SNORM_INT8)
                                                                    : (bytes == 2 ? CL_UNORM_INT16 : CL_UNORM_INT8);
  const weft::Extent size{description->width, description->height, description->depth};
  expect(std::ranges::max(size) <= setting("IMAGE_SIDE", maxImageSide), "an image is within the limits");
  const uint64_t rowBytes = size[0] * channels * bytes;
  const cl_mem_object_type shape =
      description->type == ZE_IMAGE_TYPE_3D ? CL_MEM_OBJECT_IMAGE3D : CL_MEM_OBJECT_IMAGE2D;
  const weft::driver::ImageLayout layout{shape, {order, type}, channels * bytes, size, rowBytes, rowBytes * size[1]};
  give(new Image{layout, std::make_shared<std::vector<char>>(layout.bytes())}, handle);
}

} // namespace

TABLE(Image, ze_image_dditable_t) {
  PROVIDE(Image, Create, createImage);
  PROVIDE(Image, Destroy, [](void *handle) {
    std::unique_ptr<Image> image(&objectOf<Image>(handle));
    // Commands that name it then find no texels.
    image->texels->clear();
  });
}
