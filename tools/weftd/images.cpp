#include "weftd/images.h"

namespace weftd {
namespace {

using weft::driver::ImageLayout;

constexpr std::array<size_t, 3> firstPixel{};

/// OpenCL counts the layers of a 1-D array in y.
weft::Extent extentOf(const ImageLayout &layout) {
  const auto &[width, height, slices] = layout.size;
  return layout.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? weft::Extent{width, slices, 1} : layout.size;
}

} // namespace

Image::Image(const cl::Context &context, const weft::driver::Capabilities &device, Memory &memory,
             const CreateImage &request)
    : layout_(request.layout), pixels_(memory.locate(request.address)) {
  const weft::driver::ImageFormat *known = device.images.find(layout_.type, layout_.format);
  cl_mem_flags flags = known && known->isWritable ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY;
  cl_image_format format{layout_.format.order, layout_.format.type};
  const auto &[width, height, slices] = layout_.size;
  cl_image_desc separate{layout_.type, width, height, slices, slices}, shared = separate;
  cl_int code = CL_SUCCESS;

  bool isFlat = layout_.type == CL_MEM_OBJECT_IMAGE2D && device.offers("cl_khr_image2d_from_buffer");
  if (isFlat || layout_.type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    shared.image_row_pitch = isFlat ? layout_.rowPitch : 0;
    shared.mem_object = memory.window(request.address, layout_.bytes());
    image_ = clCreateImage(context(), flags, &format, &shared, nullptr, &code);
    // A device may want another pitch.
    if (image_() || !isFlat) {
      check(code, "making an image");
      return;
    }
  }
  image_ = clCreateImage(context(), flags, &format, &separate, nullptr, &code);
  check(code, "making an image");
  isSeparate_ = true;
  if (layout_.whole().hasGaps()) dense_ = cl::Buffer(context, CL_MEM_READ_WRITE, weft::volume(layout_.whole().extent));
}

void Image::copyRows(Steps &steps, bool toDense) const {
  struct Side {
    cl_mem buffer;
    std::array<size_t, 3> origin;
    size_t rowPitch, slicePitch;
  } from{pixels_.buffer, {pixels_.offset}, layout_.rowPitch, layout_.slicePitch}, to{dense_()};
  if (!toDense) std::swap(from, to);
  steps.add("copying an image's rows", clEnqueueCopyBufferRect, from.buffer, to.buffer, from.origin.data(),
            to.origin.data(), layout_.whole().extent.data(), from.rowPitch, from.slicePitch, to.rowPitch,
            to.slicePitch);
}

void Image::beforeLaunch(Steps &steps) const {
  if (!isSeparate_) return;
  // A launch that has failed must not fail this one.
  if (lastUse_() && statusOf(lastUse_) > CL_COMPLETE) steps.follow(lastUse_);
  if (dense_()) copyRows(steps, true);
  steps.add("filling an image", clEnqueueCopyBufferToImage, dense_() ? dense_() : pixels_.buffer, image_(),
            dense_() ? 0 : pixels_.offset, firstPixel.data(), extentOf(layout_).data());
}

void Image::afterLaunch(Steps &steps, bool isWritten) {
  if (!isSeparate_) return;
  if (isWritten) {
    steps.add("emptying an image", clEnqueueCopyImageToBuffer, image_(), dense_() ? dense_() : pixels_.buffer,
              firstPixel.data(), extentOf(layout_).data(), dense_() ? 0 : pixels_.offset);
    if (dense_()) copyRows(steps, false);
  }
  lastUse_ = steps.last();
}

cl::Sampler createSampler(const cl::Context &context, uint64_t bits) {
  constexpr uint64_t normalized = 0x1, addressing = 0xE, linear = 0x20;
  constexpr std::array<cl_addressing_mode, 5> modes{CL_ADDRESS_NONE, CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP,
                                                    CL_ADDRESS_REPEAT, CL_ADDRESS_MIRRORED_REPEAT};
  cl_int code = CL_SUCCESS;
  cl::Sampler sampler(clCreateSampler(context(), bits & normalized, modes.at((bits & addressing) / 2),
                                      bits & linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, &code));
  check(code, "making a sampler");
  return sampler;
}

} // namespace weftd
