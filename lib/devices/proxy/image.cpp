#include "devices/proxy/image.h"

#include "devices/proxy/queue.h"

#include <bit>

namespace weft::proxy {
namespace {

constexpr Extent firstPixel{};

/// OpenCL counts the layers of a 1-D array in y.
Extent regionOf(const driver::ImageLayout &layout) {
  const auto &[width, height, slices] = layout.size;
  return layout.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? Extent{width, slices, 1} : layout.size;
}

} // namespace

Image::Image(const Vendor &vendor, const driver::Capabilities &device, const driver::Endpoint &pixels,
             const driver::ImageLayout &layout)
    : vendor_(vendor), layout_(layout),
      pixels_(isOnHost(pixels) ? overShared_.emplace(vendor, std::bit_cast<void *>(pixels.region.start), layout.bytes())
                               : memoryOf(pixels)),
      offset_(isOnHost(pixels) ? 0 : pixels.region.start) {
  const driver::ImageFormat *known = device.images.find(layout.type, layout.format);
  const cl_image_format format{layout.format.order, layout.format.type};
  auto create = [&](const cl_image_desc &description) {
    return vendor.create("make an image", vendor.api.clReleaseMemObject, vendor.api.clCreateImage, vendor.context,
                         known && known->isWritable ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY, &format, &description,
                         nullptr);
  };
  const auto &[width, height, slices] = layout.size;
  cl_image_desc separate{layout.type, width, height, slices, slices}, shared = separate;

  const bool isFlat = layout.type == CL_MEM_OBJECT_IMAGE2D && device.offers("cl_khr_image2d_from_buffer");
  if (isFlat || layout.type == CL_MEM_OBJECT_IMAGE1D_BUFFER) try {
      window_ = pixels_.window(offset_, layout.bytes());
      shared.image_row_pitch = isFlat ? layout.rowPitch : 0;
      shared.mem_object = window_.get();
      image_ = create(shared);
      return;
    } catch (const Error &) {
      // A device may want another pitch.
      if (!isFlat) throw;
    }
  image_ = create(separate);
  isSeparate_ = true;
  if (layout.whole().hasGaps()) dense_.emplace(vendor, volume(layout.whole().extent));
}

void Image::copyRows(Steps &steps, bool toDense) const {
  const driver::Endpoint padded{&pixels_, layout_.whole().shifted(offset_)};
  const driver::Endpoint dense{&*dense_, Region::dense(0, padded.region.extent)};
  enqueueCopy(vendor_, steps, toDense ? driver::Copy{padded, dense} : driver::Copy{dense, padded});
}

void Image::beforeLaunch(Steps &steps) const {
  if (!isSeparate_) return;
  // A launch that has failed must not fail this one.
  if (lastUse_.event && steps.statusOf(lastUse_.event) > CL_COMPLETE) steps.follow(lastUse_);
  if (dense_) copyRows(steps, true);
  steps.add("fill an image", vendor_.api.clEnqueueCopyBufferToImage, (dense_ ? *dense_ : pixels_).buffer(),
            image_.get(), dense_ ? 0 : offset_, firstPixel.data(), regionOf(layout_).data());
}

void Image::afterLaunch(Steps &steps, bool isWritten) const {
  if (!isSeparate_) return;
  if (isWritten) {
    steps.add("empty an image", vendor_.api.clEnqueueCopyImageToBuffer, image_.get(),
              (dense_ ? *dense_ : pixels_).buffer(), firstPixel.data(), regionOf(layout_).data(), dense_ ? 0 : offset_);
    if (dense_) copyRows(steps, false);
  }
  lastUse_ = steps.end();
}

} // namespace weft::proxy
