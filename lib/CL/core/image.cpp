#include "CL/core/image.h"

#include <fmt/ranges.h>

namespace weft {

Image::Image(Context &context, cl_mem_flags flags, const driver::ImageLayout &layout, void *hostPointer,
             std::vector<cl_mem_properties> properties)
    // A part of a larger picture has no padding after its last row.
    : MemoryObject(context, flags, layout.bytes(), givenBytes(hostPointer, layout.whole().bounds().end),
                   std::move(properties)),
      layout_(layout) {}

Image::Image(MemoryObject &parent, cl_mem_flags flags, const driver::ImageLayout &layout,
             std::vector<cl_mem_properties> properties, Kinship kinship)
    : MemoryObject(parent, flags, {0, layout.bytes()}, std::move(properties), kinship), layout_(layout) {}

const driver::ImageFormat &Image::formatOn(const Device &device) const {
  const driver::ImageCapabilities &images = device.capabilities().images;
  require(!images.formats.empty(), CL_INVALID_OPERATION, "the device does not support images");
  require(!layout_.isMipmapped() || device.capabilities().offers("cl_khr_mipmap_image"), CL_INVALID_OPERATION,
          "the device does not support mipmapped images");
  require(!parent() || layout_.type == CL_MEM_OBJECT_IMAGE1D_BUFFER || layout_.type == CL_MEM_OBJECT_IMAGE2D ||
              device.capabilities().offers("cl_ext_image_from_buffer"),
          CL_INVALID_OPERATION, "the device does not support an image of this type that is made from a buffer");
  require(fits(layout_, device), CL_INVALID_IMAGE_SIZE, "an image of size {} is too large for the device",
          layout_.size);
  const driver::ImageFormat *format = images.find(layout_.type, layout_.format);
  require(format, CL_IMAGE_FORMAT_NOT_SUPPORTED, "the device does not support the image's format");
  return *format;
}

const driver::Image &Image::viewOn(Device &device) {
  std::lock_guard lock(viewMutex_);
  std::unique_ptr<driver::Image> &view = views_[&device];
  if (!view) view = context().driverOf(device).createImage(locate(device, layout_.whole()), layout_);
  return *view;
}

bool fits(const driver::ImageLayout &layout, const Device &device) {
  const driver::ImageCapabilities &limits = device.capabilities().images;
  return std::ranges::equal(layout.size, limits.maxSize(layout.type), std::less_equal()) &&
         saturatingMultiply(layout.rowPitch / layout.pixelBytes, layout.size[1]) <= limits.maxSlicePixels;
}

} // namespace weft
