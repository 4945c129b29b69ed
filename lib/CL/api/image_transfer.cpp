// Commands that move the pixels of images. Once checked, they are those of buffers.
#include "CL/api/memory_checks.h"
#include "CL/api/recording.h"
#include "CL/core/pixel.h"

#include <fmt/ranges.h>

using namespace weft;

namespace {

/// The API counts the layers of a 1-D array in y, and the layout counts them in z.
Extent inLayoutOrder(const driver::ImageLayout &layout, const size_t *given) {
  if (layout.type == CL_MEM_OBJECT_IMAGE1D_ARRAY) return {given[0], given[2], given[1]};
  return {given[0], given[1], given[2]};
}

MemoryRegion imageRegion(const Queue &queue, cl_mem handle, const size_t *givenOrigin, const size_t *givenExtent) {
  Ref<Image> image = resolveImage(queue.context(), handle);
  image->formatOn(queue.device()); // Throws if the device cannot have the image.
  require(givenOrigin && givenExtent, CL_INVALID_VALUE, "an origin or the region is null");
  const driver::ImageLayout &whole = image->layout();
  Extent origin{givenOrigin[0], givenOrigin[1], givenOrigin[2]};
  // The level follows the coordinates that the image has.
  const size_t axes = 1 + whole.hasRows() + whole.hasSlices(), level = whole.isMipmapped() ? givenOrigin[axes] : 0;
  require(!level || level < whole.levels, CL_INVALID_MIP_LEVEL, "the image has {} levels, and none is number {}",
          whole.levels, level);
  if (level && axes < 3) origin[axes] = 0;
  const driver::ImageLayout layout = whole.level(level);
  origin = inLayoutOrder(layout, origin.data());
  const Extent extent = inLayoutOrder(layout, givenExtent);
  for (size_t axis = 0; axis < 3; ++axis)
    require(extent[axis] && saturatingAdd(origin[axis], extent[axis]) <= layout.size[axis], CL_INVALID_VALUE,
            "the region {} at {} is empty or does not fit in an image of size {}", extent, origin, layout.size);
  return {image, layout.region(origin, extent).shifted(whole.levelOffset(level))};
}

const driver::ImageLayout &layoutOf(const MemoryRegion &pixels) { return asImage(*pixels.memory).layout(); }

/// The same pixels outside the image. A pitch of zero means no gaps.
Region outside(const MemoryRegion &pixels, size_t start, size_t rowPitch = 0, size_t slicePitch = 0) {
  const Extent &extent = pixels.region.extent;
  require(!slicePitch || layoutOf(pixels).hasSlices(), CL_INVALID_VALUE, "the image has no slices to give a pitch for");
  if (!rowPitch) rowPitch = extent[0];
  require(rowPitch >= extent[0], CL_INVALID_VALUE, "rows of {} bytes do not fit a pitch of {}", extent[0], rowPitch);
  uint64_t sliceBytes = saturatingMultiply(extent[1], rowPitch);
  if (!slicePitch) slicePitch = sliceBytes;
  require(slicePitch >= sliceBytes, CL_INVALID_VALUE, "slices of {} bytes do not fit a pitch of {}", sliceBytes,
          slicePitch);
  return {start, extent, rowPitch, slicePitch};
}

/// The buffer's side of a copy between it and an image.
MemoryRegion inBuffer(const Queue &queue, const MemoryRegion &pixels, cl_mem handle, size_t offset) {
  MemoryRegion bytes = bufferRegion(queue, handle, outside(pixels, offset));
  require(pixels.memory->type() != CL_MEM_OBJECT_IMAGE1D_BUFFER || pixels.memory->parent() != bytes.memory.get(),
          CL_INVALID_MEM_OBJECT, "the image was made from this very buffer");
  return bytes;
}

Work copyImage(const Queue &queue, cl_mem sourceImage, cl_mem targetImage, const size_t *sourceOrigin,
               const size_t *targetOrigin, const size_t *extent) {
  MemoryRegion source = imageRegion(queue, sourceImage, sourceOrigin, extent);
  MemoryRegion target = imageRegion(queue, targetImage, targetOrigin, extent);
  require(layoutOf(source).format == layoutOf(target).format, CL_IMAGE_FORMAT_MISMATCH,
          "the images have different formats");
  if (source.region.extent != target.region.extent) {
    // The layers of a 1-D array pair with the rows of the other image.
    Region &layers = source.memory->type() == CL_MEM_OBJECT_IMAGE1D_ARRAY ? source.region : target.region;
    layers = {
        layers.start, {layers.extent[0], layers.extent[2], 1}, layers.slicePitch, layers.slicePitch * layers.extent[2]};
  }
  return checkedCopy(queue, source, target);
}

Work copyToBuffer(const Queue &queue, cl_mem image, cl_mem buffer, const size_t *origin, const size_t *extent,
                  size_t offset) {
  MemoryRegion source = imageRegion(queue, image, origin, extent);
  return checkedCopy(queue, source, inBuffer(queue, source, buffer, offset));
}

Work copyToImage(const Queue &queue, cl_mem buffer, cl_mem image, size_t offset, const size_t *origin,
                 const size_t *extent) {
  MemoryRegion target = imageRegion(queue, image, origin, extent);
  return checkedCopy(queue, inBuffer(queue, target, buffer, offset), target);
}

Work fillImage(const Queue &queue, cl_mem image, const void *color, const size_t *origin, const size_t *extent) {
  MemoryRegion target = imageRegion(queue, image, origin, extent);
  require(color, CL_INVALID_VALUE, "the colour is null");
  std::array<std::byte, sizeof(cl_float4)> pixel{};
  packPixel(layoutOf(target).format, color, pixel);
  return checkedFill(queue, target, pixel.data(), layoutOf(target).pixelBytes);
}

} // namespace

cl_int clEnqueueReadImage(cl_command_queue handle, cl_mem image, cl_bool blocking, const size_t *origin,
                          const size_t *extent, size_t rowPitch, size_t slicePitch, void *pointer, cl_uint waitCount,
                          const cl_event *waits, cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    MemoryRegion source = imageRegion(queue, image, origin, extent);
    driver::Endpoint target = hostEndpoint(pointer, outside(source, 0, rowPitch, slicePitch));
    enqueue(queue, CL_COMMAND_READ_IMAGE, checkedRead(queue, source, target), {waitCount, waits, event, blocking});
  });
}

cl_int clEnqueueWriteImage(cl_command_queue handle, cl_mem image, cl_bool blocking, const size_t *origin,
                           const size_t *extent, size_t rowPitch, size_t slicePitch, const void *pointer,
                           cl_uint waitCount, const cl_event *waits, cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    MemoryRegion target = imageRegion(queue, image, origin, extent);
    driver::Endpoint source = hostEndpoint(pointer, outside(target, 0, rowPitch, slicePitch));
    enqueue(queue, CL_COMMAND_WRITE_IMAGE, checkedWrite(queue, source, target), {waitCount, waits, event, blocking});
  });
}

cl_int clEnqueueCopyImage(cl_command_queue handle, cl_mem sourceImage, cl_mem targetImage, const size_t *sourceOrigin,
                          const size_t *targetOrigin, const size_t *extent, cl_uint waitCount, const cl_event *waits,
                          cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    enqueue(queue, CL_COMMAND_COPY_IMAGE,
            copyImage(queue, sourceImage, targetImage, sourceOrigin, targetOrigin, extent), {waitCount, waits, event});
  });
}

cl_int extension::clCommandCopyImageKHR(CL_WEFT_RECORD_TO, cl_mem sourceImage, cl_mem targetImage,
                                        const size_t *sourceOrigin, const size_t *targetOrigin, const size_t *extent,
                                        CL_WEFT_RECORD_AFTER) {
  return record(WEFT_RECORDING, CL_COMMAND_COPY_IMAGE, [&](const Queue &on) {
    return copyImage(on, sourceImage, targetImage, sourceOrigin, targetOrigin, extent);
  });
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue handle, cl_mem image, cl_mem buffer, const size_t *origin,
                                  const size_t *extent, size_t offset, cl_uint waitCount, const cl_event *waits,
                                  cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    enqueue(queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, copyToBuffer(queue, image, buffer, origin, extent, offset),
            {waitCount, waits, event});
  });
}

cl_int extension::clCommandCopyImageToBufferKHR(CL_WEFT_RECORD_TO, cl_mem image, cl_mem buffer, const size_t *origin,
                                                const size_t *extent, size_t offset, CL_WEFT_RECORD_AFTER) {
  return record(WEFT_RECORDING, CL_COMMAND_COPY_IMAGE_TO_BUFFER,
                [&](const Queue &on) { return copyToBuffer(on, image, buffer, origin, extent, offset); });
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue handle, cl_mem buffer, cl_mem image, size_t offset,
                                  const size_t *origin, const size_t *extent, cl_uint waitCount, const cl_event *waits,
                                  cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    enqueue(queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, copyToImage(queue, buffer, image, offset, origin, extent),
            {waitCount, waits, event});
  });
}

cl_int extension::clCommandCopyBufferToImageKHR(CL_WEFT_RECORD_TO, cl_mem buffer, cl_mem image, size_t offset,
                                                const size_t *origin, const size_t *extent, CL_WEFT_RECORD_AFTER) {
  return record(WEFT_RECORDING, CL_COMMAND_COPY_BUFFER_TO_IMAGE,
                [&](const Queue &on) { return copyToImage(on, buffer, image, offset, origin, extent); });
}

cl_int clEnqueueFillImage(cl_command_queue handle, cl_mem image, const void *color, const size_t *origin,
                          const size_t *extent, cl_uint waitCount, const cl_event *waits, cl_event *event) {
  return guard(handle, [&](Queue &queue) {
    enqueue(queue, CL_COMMAND_FILL_IMAGE, fillImage(queue, image, color, origin, extent), {waitCount, waits, event});
  });
}

cl_int extension::clCommandFillImageKHR(CL_WEFT_RECORD_TO, cl_mem image, const void *color, const size_t *origin,
                                        const size_t *extent, CL_WEFT_RECORD_AFTER) {
  return record(WEFT_RECORDING, CL_COMMAND_FILL_IMAGE,
                [&](const Queue &on) { return fillImage(on, image, color, origin, extent); });
}

void *clEnqueueMapImage(cl_command_queue handle, cl_mem image, cl_bool blocking, cl_map_flags flags,
                        const size_t *origin, const size_t *extent, size_t *rowPitch, size_t *slicePitch,
                        cl_uint waitCount, const cl_event *waits, cl_event *event, cl_int *status) {
  return guard(handle, status, [&](Queue &queue) {
    MemoryRegion mapped = imageRegion(queue, image, origin, extent);
    const driver::ImageLayout &layout = layoutOf(mapped);
    mappingAccess(*mapped.memory, flags); // A forbidden mapping is reported before a missing pitch.
    require(rowPitch && (slicePitch || !layout.hasSlices()), CL_INVALID_VALUE, "there is no room for a pitch");
    void *address = enqueueMap(queue, CL_COMMAND_MAP_IMAGE, mapped, flags, {waitCount, waits, event, blocking});
    *rowPitch = mapped.region.rowPitch;
    if (slicePitch) *slicePitch = layout.hasSlices() ? mapped.region.slicePitch : 0;
    return address;
  });
}
