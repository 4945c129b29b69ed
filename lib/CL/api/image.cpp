// Making images and asking about them.
#include "CL/api/answer.h"
#include "CL/api/external_memory.h"
#include "CL/api/guard.h"
#include "CL/api/memory_checks.h"
#include "CL/core/pixel.h"

#include <fmt/ranges.h>

using namespace weft;

namespace {

using driver::ImageLayout;

bool isImageType(cl_mem_object_type type) {
  return type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

/// True if a device has the format for kernels that access the image as `flags` say.
bool isSupported(const Context &context, cl_mem_object_type type, driver::PixelFormat pixel, cl_mem_flags flags) {
  return context.largest([&](const driver::Capabilities &device) {
    const driver::ImageFormat *format = device.images.find(type, pixel);
    return format && (format->isWritable || flags & readOnlyFlags);
  });
}

bool fitsAnyDevice(const Context &context, const ImageLayout &layout) {
  return std::ranges::any_of(context.devices(), [&](const Device *device) { return fits(layout, *device); });
}

ImageLayout checkedFormat(const cl_image_format *format) {
  require(format, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the format is null");
  ImageLayout layout{.format = {format->image_channel_order, format->image_channel_data_type}};
  layout.pixelBytes = pixelBytes(layout.format);
  require(layout.pixelBytes != 0, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
          "channel order {:#x} with data type {:#x} is not an image format", layout.format.order, layout.format.type);
  return layout;
}

void checkLevels(const Context &context, const ImageLayout &layout, const cl_image_desc &given) {
  require(!layout.levels || context.offers("cl_khr_mipmap_image"), CL_INVALID_IMAGE_DESCRIPTOR,
          "no device of the context has cl_khr_mipmap_image");
  const uint32_t most = std::bit_width(layout.size[0] | layout.size[1] | (layout.isArray() ? 1 : layout.size[2]));
  require(layout.levels <= most, CL_INVALID_IMAGE_DESCRIPTOR, "an image of size {} has at most {} levels", layout.size,
          most);
  // The API's specification also rules out depth images, but OpenCL C has functions for their levels.
  require(!layout.isMipmapped() || !given.mem_object, CL_INVALID_IMAGE_DESCRIPTOR,
          "an image that is made from another object has no mipmap");
}

/// All but the pitches.
ImageLayout checkedShape(const Context &context, const cl_image_format *format, const cl_image_desc *given) {
  ImageLayout layout = checkedFormat(format);
  require(given, CL_INVALID_IMAGE_DESCRIPTOR, "the description is null");
  layout.type = given->image_type;
  require(isImageType(layout.type), CL_INVALID_IMAGE_DESCRIPTOR, "{:#x} is not an image type", layout.type);
  require(!given->num_samples, CL_INVALID_IMAGE_DESCRIPTOR, "an image has only one sample");
  layout.levels = given->num_mip_levels;
  layout.size[0] = given->image_width;
  if (layout.hasRows()) layout.size[1] = given->image_height;
  if (layout.hasSlices()) layout.size[2] = layout.isArray() ? given->image_array_size : given->image_depth;
  require(volume(layout.size) != 0 && fitsAnyDevice(context, layout), CL_INVALID_IMAGE_SIZE,
          "no device has images of size {}", layout.size);
  checkLevels(context, layout, *given);
  return layout;
}

/// Throws `code` for pitches that do not suit the shape.
void setPitches(ImageLayout &layout, const cl_image_desc &given, bool hasPixels, cl_int code) {
  size_t slicePitch = layout.hasSlices() ? given.image_slice_pitch : 0;
  require(hasPixels || (!given.image_row_pitch && !slicePitch), code,
          "there are pitches, but no pixels that have them");
  uint64_t rowBytes = layout.size[0] * layout.pixelBytes;
  layout.rowPitch = given.image_row_pitch ? given.image_row_pitch : rowBytes;
  require(layout.rowPitch >= rowBytes && layout.rowPitch % layout.pixelBytes == 0, code,
          "a row pitch of {} is not a whole number of at least {} pixels of {} bytes", layout.rowPitch, layout.size[0],
          layout.pixelBytes);
  uint64_t sliceBytes = saturatingMultiply(layout.rowPitch, layout.size[1]);
  layout.slicePitch = slicePitch ? slicePitch : sliceBytes;
  require(layout.slicePitch >= sliceBytes && layout.slicePitch % layout.rowPitch == 0, code,
          "a slice pitch of {} is not a whole number of at least {} rows of {} bytes", layout.slicePitch,
          layout.size[1], layout.rowPitch);
}

/// The host can fill an image that kernels can only read, so only an image that is of no use at all is refused.
void checkSupported(const Context &context, const ImageLayout &layout, cl_mem_flags flags) {
  require(fitsAnyDevice(context, layout), CL_INVALID_IMAGE_SIZE, "no device has images with {} rows of {} bytes",
          layout.size[1], layout.rowPitch);
  require(isSupported(context, layout.type, layout.format, flags & CL_MEM_WRITE_ONLY ? flags : CL_MEM_READ_ONLY),
          CL_IMAGE_FORMAT_NOT_SUPPORTED, "no device has such images with channel order {:#x} and data type {:#x}",
          layout.format.order, layout.format.type);
}

void fitToBuffer(ImageLayout &layout, const cl_image_desc &given, const MemoryObject &buffer) {
  const Context &context = buffer.context();
  require(layout.type != CL_MEM_OBJECT_IMAGE2D || context.offers("cl_khr_image2d_from_buffer"), CL_INVALID_OPERATION,
          "no device of the context has cl_khr_image2d_from_buffer");
  require(layout.type == CL_MEM_OBJECT_IMAGE1D_BUFFER || layout.type == CL_MEM_OBJECT_IMAGE2D ||
              context.offers("cl_ext_image_from_buffer"),
          CL_INVALID_IMAGE_DESCRIPTOR, "an image of type {:#x} cannot be made from a buffer", layout.type);
  setPitches(layout, given, true, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  require(reinterpret_cast<uintptr_t>(buffer.host()) % layout.pixelBytes == 0, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
          "the buffer's host memory is not aligned to a pixel of {} bytes", layout.pixelBytes);
  require(layout.bytes() <= buffer.size(), CL_INVALID_IMAGE_SIZE, "the image needs {} bytes, and the buffer has {}",
          layout.bytes(), buffer.size());
}

bool canView(cl_channel_order view, cl_channel_order original) {
  constexpr std::array<std::pair<cl_channel_order, cl_channel_order>, 4> twins{
      {{CL_sBGRA, CL_BGRA}, {CL_sRGBA, CL_RGBA}, {CL_sRGB, CL_RGB}, {CL_sRGBx, CL_RGBx}}};
  return view == original || (view == CL_DEPTH && original == CL_R) ||
         std::ranges::count(twins, std::pair(view, original)) || std::ranges::count(twins, std::pair(original, view));
}

void fitToImage(ImageLayout &layout, const cl_image_desc &given, const ImageLayout &original) {
  require(layout.type == CL_MEM_OBJECT_IMAGE2D && original.type == layout.type && original.size == layout.size &&
              (!given.image_row_pitch || given.image_row_pitch == original.rowPitch),
          CL_INVALID_IMAGE_DESCRIPTOR, "an image that is made from another must be 2-D and have the same description");
  require(layout.format.type == original.format.type && canView(layout.format.order, original.format.order),
          CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the format does not go with that of the original image");
  layout.rowPitch = original.rowPitch;
  layout.slicePitch = original.slicePitch;
}

void refuseImageProperty(cl_mem_properties name, cl_mem_properties) {
  fail(CL_INVALID_PROPERTY, "{:#x} is not a property of images", name);
}

/// The calls of OpenCL 1.0 have their own `pitchCode`.
cl_mem createImage(Context &context, const cl_mem_properties *list, cl_mem_flags flags, const cl_image_format *format,
                   const cl_image_desc *given, void *hostPointer, cl_int pitchCode = CL_INVALID_IMAGE_DESCRIPTOR) {
  requireImages(context);
  MemoryImport imported(context);
  auto properties = imported.readProperties(list, refuseImageProperty);
  checkMemoryFlags(flags, creationFlags);
  ImageLayout layout = checkedShape(context, format, given);

  if (given->mem_object || layout.type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    require(!imported, CL_INVALID_IMAGE_DESCRIPTOR, "the pixels come from another object or from a handle, not both");
    Ref<MemoryObject> parent = resolveIn(context, given->mem_object, CL_INVALID_IMAGE_DESCRIPTOR);
    require(parent->isBuffer() || parent->isImage(), CL_INVALID_IMAGE_DESCRIPTOR, "a pipe cannot hold an image");
    require(!(parent->flags() & ~flags & CL_MEM_IMMUTABLE_EXT), CL_INVALID_VALUE,
            "an image of an immutable object must be immutable");
    cl_mem_flags inherited = inheritedFlags(flags, parent->flags());
    checkHostPointer(flags, hostPointer);
    if (parent->isBuffer())
      fitToBuffer(layout, *given, *parent);
    else
      fitToImage(layout, *given, asImage(*parent).layout());
    checkSupported(context, layout, inherited);
    return publish<cl_mem>(makeRef<Image>(*parent, inherited, layout, std::move(properties)));
  }

  if (!imported) checkHasContents(flags), checkHostPointer(flags, hostPointer);
  require(!layout.isMipmapped() || !hostPointer, CL_INVALID_HOST_PTR, "a mipmapped image takes no host pointer");
  setPitches(layout, *given, hostPointer || (imported && !layout.isMipmapped()), pitchCode);
  checkSupported(context, layout, flags);
  cl_ulong limit = context.largest(&driver::Capabilities::maxAllocationBytes);
  require(layout.bytes() <= limit, CL_MEM_OBJECT_ALLOCATION_FAILURE, "the image needs {} bytes, and the limit is {}",
          layout.bytes(), limit);
  if (!flags) flags = CL_MEM_READ_WRITE;
  const Ref<Image> image = imported ? makeRef<Image>(*imported.map(flags, hostPointer, layout.bytes()), flags, layout,
                                                     std::move(properties), Image::Kinship::Hidden)
                                    : makeRef<Image>(context, flags, layout, hostPointer, std::move(properties));
  imported.finish(*image);
  return publish<cl_mem>(image);
}

/// The most that some device allows along an axis of `ImageLayout::size`. Without a type, that holds for each of
/// `types`, which are those that have the axis.
cl_uint largestSide(const Context &context, const cl_image_desc *given, size_t axis,
                    std::vector<cl_mem_object_type> types) {
  if (given && given->image_type) {
    require(std::ranges::count(types, given->image_type), CL_INVALID_IMAGE_DESCRIPTOR,
            "an image of type {:#x} has no such side", given->image_type);
    types = {given->image_type};
  }
  auto sideOf = [&](cl_mem_object_type type) {
    return context.largest([&](const driver::Capabilities &device) { return device.images.maxSize(type)[axis]; });
  };
  return sideOf(std::ranges::min(types, {}, sideOf));
}

} // namespace

cl_mem clCreateImage(cl_context handle, cl_mem_flags flags, const cl_image_format *format,
                     const cl_image_desc *description, void *hostPointer, cl_int *status) {
  return guard(handle, status, [&](Context &context) {
    return createImage(context, nullptr, flags, format, description, hostPointer);
  });
}

cl_mem clCreateImageWithProperties(cl_context handle, const cl_mem_properties *properties, cl_mem_flags flags,
                                   const cl_image_format *format, const cl_image_desc *description, void *hostPointer,
                                   cl_int *status) {
  return guard(handle, status, [&](Context &context) {
    return createImage(context, properties, flags, format, description, hostPointer);
  });
}

cl_mem clCreateImage2D(cl_context handle, cl_mem_flags flags, const cl_image_format *format, size_t width,
                       size_t height, size_t rowPitch, void *hostPointer, cl_int *status) {
  return guard(handle, status, [&](Context &context) {
    cl_image_desc description{
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = width, .image_height = height, .image_row_pitch = rowPitch};
    return createImage(context, nullptr, flags, format, &description, hostPointer, CL_INVALID_IMAGE_SIZE);
  });
}

cl_mem clCreateImage3D(cl_context handle, cl_mem_flags flags, const cl_image_format *format, size_t width,
                       size_t height, size_t depth, size_t rowPitch, size_t slicePitch, void *hostPointer,
                       cl_int *status) {
  return guard(handle, status, [&](Context &context) {
    require(depth > 1, CL_INVALID_IMAGE_SIZE, "this call needs a depth of at least 2, not {}", depth);
    cl_image_desc description{.image_type = CL_MEM_OBJECT_IMAGE3D,
                              .image_width = width,
                              .image_height = height,
                              .image_depth = depth,
                              .image_row_pitch = rowPitch,
                              .image_slice_pitch = slicePitch};
    return createImage(context, nullptr, flags, format, &description, hostPointer, CL_INVALID_IMAGE_SIZE);
  });
}

cl_int clGetSupportedImageFormats(cl_context handle, cl_mem_flags flags, cl_mem_object_type type, cl_uint capacity,
                                  cl_image_format *formats, cl_uint *count) {
  return guard(handle, [&](Context &context) {
    checkMemoryFlags(flags, creationFlags | CL_MEM_KERNEL_READ_AND_WRITE);
    require(isImageType(type), CL_INVALID_VALUE, "{:#x} is not an image type", type);
    require(!formats || capacity, CL_INVALID_VALUE, "there is no room for a result");
    std::vector<driver::PixelFormat> found;
    for (const Device *device : context.devices())
      for (const driver::ImageFormat &format : device->capabilities().images.formats)
        if (isSupported(context, type, format.pixel, flags) && !std::ranges::count(found, format.pixel))
          found.push_back(format.pixel);
    for (size_t index = 0; formats && index < std::min<size_t>(found.size(), capacity); ++index)
      formats[index] = {found[index].order, found[index].type};
    if (count) *count = found.size();
  });
}

cl_int clGetImageRequirementsInfoEXT(cl_context handle, const cl_mem_properties *properties, cl_mem_flags flags,
                                     const cl_image_format *format, const cl_image_desc *given,
                                     cl_image_requirements_info_ext name, size_t capacity, void *value, size_t *size) {
  return guard(handle, [&](Context &context) {
    MemoryImport(context).readProperties(properties, refuseImageProperty);
    checkMemoryFlags(flags, creationFlags | CL_MEM_KERNEL_READ_AND_WRITE);
    const size_t alignment = format ? std::bit_ceil(checkedFormat(format).pixelBytes) : sizeof(cl_float4);
    require(!given || !given->image_type || isImageType(given->image_type), CL_INVALID_IMAGE_DESCRIPTOR,
            "the description has no image type");
    Answer answer(capacity, value, size);
    auto side = [&](size_t axis, std::vector<cl_mem_object_type> types) {
      answer.set<cl_uint>(largestSide(context, given, axis, std::move(types)));
    };
    switch (name) {
    case CL_IMAGE_REQUIREMENTS_BASE_ADDRESS_ALIGNMENT_EXT:
    case CL_IMAGE_REQUIREMENTS_ROW_PITCH_ALIGNMENT_EXT:
    case CL_IMAGE_REQUIREMENTS_SLICE_PITCH_ALIGNMENT_EXT:
      require(!given || given->image_width, CL_INVALID_IMAGE_DESCRIPTOR, "the description has no width");
      return answer.set<size_t>(alignment);
    case CL_IMAGE_REQUIREMENTS_SIZE_EXT: {
      require(format && given, CL_INVALID_VALUE, "the size depends on the format and the description");
      ImageLayout layout = checkedShape(context, format, given);
      setPitches(layout, *given, true, CL_INVALID_IMAGE_DESCRIPTOR);
      return answer.set<size_t>(layout.bytes());
    }
    case CL_IMAGE_REQUIREMENTS_MAX_WIDTH_EXT:
      return side(0, {CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_MEM_OBJECT_IMAGE1D_BUFFER,
                      CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE3D});
    case CL_IMAGE_REQUIREMENTS_MAX_HEIGHT_EXT:
      return side(1, {CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE3D});
    case CL_IMAGE_REQUIREMENTS_MAX_DEPTH_EXT: return side(2, {CL_MEM_OBJECT_IMAGE3D});
    case CL_IMAGE_REQUIREMENTS_MAX_ARRAY_SIZE_EXT:
      return side(2, {CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_MEM_OBJECT_IMAGE2D_ARRAY});
    default: unknownQuery(name);
    }
  });
}

cl_int clGetImageInfo(cl_mem handle, cl_image_info name, size_t capacity, void *value, size_t *size) {
  return guard(handle, [&](MemoryObject &memory) {
    const ImageLayout &layout = asImage(memory).layout();
    MemoryObject *buffer = memory.parent() && memory.parent()->isBuffer() ? memory.parent() : nullptr;
    Answer answer(capacity, value, size);
    switch (name) {
    case CL_IMAGE_FORMAT: return answer.set<cl_image_format>({layout.format.order, layout.format.type});
    case CL_IMAGE_ELEMENT_SIZE: return answer.set<size_t>(layout.pixelBytes);
    case CL_IMAGE_ROW_PITCH: return answer.set<size_t>(layout.rowPitch);
    case CL_IMAGE_SLICE_PITCH: return answer.set<size_t>(layout.hasSlices() ? layout.slicePitch : 0);
    case CL_IMAGE_WIDTH: return answer.set<size_t>(layout.size[0]);
    case CL_IMAGE_HEIGHT: return answer.set<size_t>(layout.hasRows() ? layout.size[1] : 0);
    case CL_IMAGE_DEPTH: return answer.set<size_t>(layout.type == CL_MEM_OBJECT_IMAGE3D ? layout.size[2] : 0);
    case CL_IMAGE_ARRAY_SIZE: return answer.set<size_t>(layout.isArray() ? layout.size[2] : 0);
    case CL_IMAGE_BUFFER: return answer.set<cl_mem>(handleOf<cl_mem>(buffer));
    case CL_IMAGE_NUM_MIP_LEVELS: return answer.set<cl_uint>(layout.levels);
    case CL_IMAGE_NUM_SAMPLES: return answer.set<cl_uint>(0);
    default: unknownQuery(name);
    }
  });
}
