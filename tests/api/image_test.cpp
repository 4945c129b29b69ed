#include "api/contract.h"

#include <cmath>

namespace weft::test {
namespace {

using testing::ElementsAre;

using Triple = std::array<size_t, 3>;
using Bytes = std::vector<uint8_t>;

const cl::ImageFormat oneInt(CL_R, CL_SIGNED_INT32);

cl::Memory makeImage(const cl::Context &context, cl_image_desc description, cl_image_format format = oneInt,
                     cl_mem_flags flags = 0, void *pixels = nullptr) {
  cl_int status = CL_SUCCESS;
  cl_mem handle = clCreateImage(context(), flags, &format, &description, pixels, &status);
  if (status != CL_SUCCESS) throw cl::Error(status);
  return cl::Memory(handle, false);
}

/// The bindings have no class for an image of any type, and pass only its handle.
cl::Image2D anyImage(const cl::Memory &memory) { return cl::Image2D(memory(), true); }

cl::Image2D picture(const cl::Context &context, size_t width, Ints pixels, cl_mem_flags flags = 0) {
  return {context, flags | CL_MEM_COPY_HOST_PTR, oneInt, width, pixels.size() / width, 0, pixels.data()};
}

Ints pixelsOf(const cl::CommandQueue &queue, const cl::Image &image, Triple extent, Triple origin = {}) {
  Ints pixels(extent[0] * extent[1] * extent[2]);
  queue.enqueueReadImage(image, CL_TRUE, origin, extent, 0, 0, pixels.data());
  return pixels;
}

TEST_P(Contract, ImagesOfEveryTypeKeepAndReportTheirPitches) {
  struct Case {
    cl_mem_object_type type;
    Triple extent;
    Ints expected;
    size_t height, depth, layers, slicePitch;
  };
  for (const Case &shape : {Case{CL_MEM_OBJECT_IMAGE1D, {2, 1, 1}, {0, 1}, 0, 0, 0, 0},
                            Case{CL_MEM_OBJECT_IMAGE1D_ARRAY, {2, 2, 1}, {0, 1, 9, 10}, 0, 0, 2, 36},
                            Case{CL_MEM_OBJECT_IMAGE2D, {2, 2, 1}, {0, 1, 3, 4}, 2, 0, 0, 0},
                            Case{CL_MEM_OBJECT_IMAGE2D_ARRAY, {2, 2, 2}, {0, 1, 3, 4, 9, 10, 12, 13}, 2, 0, 2, 36},
                            Case{CL_MEM_OBJECT_IMAGE3D, {2, 2, 2}, {0, 1, 3, 4, 9, 10, 12, 13}, 2, 2, 0, 36}}) {
    for (cl_mem_flags flags : {CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR}) {
      SCOPED_TRACE(testing::Message() << shape.type << " " << flags);
      Ints pixels = countFrom(0, 18);
      cl::Image2D image = anyImage(makeImage(context, {shape.type, 2, 2, 2, 2, 12, 36}, oneInt, flags, pixels.data()));
      EXPECT_EQ(pixelsOf(queue, image, shape.extent), shape.expected);
      EXPECT_EQ(image.getInfo<CL_MEM_TYPE>(), shape.type);
      EXPECT_EQ(image.getImageInfo<CL_IMAGE_HEIGHT>(), shape.height);
      EXPECT_EQ(image.getImageInfo<CL_IMAGE_DEPTH>(), shape.depth);
      EXPECT_EQ(image.getImageInfo<CL_IMAGE_ARRAY_SIZE>(), shape.layers);
      EXPECT_EQ(image.getImageInfo<CL_IMAGE_ROW_PITCH>(), 12);
      EXPECT_EQ(image.getImageInfo<CL_IMAGE_SLICE_PITCH>(), shape.slicePitch);
    }
  }
}

TEST_P(Contract, ImageWritesAndCopiesChangeOnlyTheirBox) {
  cl::Image2D source = picture(context, 3, countFrom(1, 9)), target = picture(context, 3, Ints(9));
  queue.enqueueCopyImage(source, target, {1, 0, 0}, {0, 1, 0}, {2, 2, 1});
  Ints column{7, -1, 8};
  queue.enqueueWriteImage(target, CL_TRUE, {2, 0, 0}, {1, 2, 1}, 8, 0, column.data());
  EXPECT_THAT(pixelsOf(queue, target, {3, 3, 1}), ElementsAre(0, 0, 7, 2, 3, 8, 5, 6, 0));
}

TEST_P(Contract, TheLayersOfA1DArrayAreCopiedToAndFromRows) {
  cl::Image2D rows = picture(context, 2, countFrom(0, 6));
  cl::Image1DArray layers(context, 0, oneInt, 3, 2, 0);
  queue.enqueueCopyImage(rows, layers, {0, 0, 0}, {0, 0, 0}, {2, 3, 1});
  queue.enqueueCopyImage(layers, rows, {1, 1, 0}, {0, 0, 0}, {1, 2, 1});
  EXPECT_THAT(pixelsOf(queue, rows, {2, 3, 1}), ElementsAre(3, 1, 5, 3, 4, 5));
}

TEST_P(Contract, CopiesBetweenBuffersAndImagesAreDense) {
  cl::Image2D image = picture(context, 3, Ints(6));
  cl::Buffer data = buffer(countFrom(10, 6));
  queue.enqueueCopyBufferToImage(data, image, 4, {1, 0, 0}, {2, 2, 1});
  queue.enqueueCopyImageToBuffer(image, data, {0, 0, 0}, {2, 2, 1}, 8);
  EXPECT_THAT(read(data), ElementsAre(10, 11, 0, 11, 0, 13));
  EXPECT_CODE(CL_INVALID_VALUE, queue.enqueueCopyImageToBuffer(image, data, {0, 0, 0}, {3, 2, 1}, 4));
}

TEST_P(Contract, AFillConvertsItsColourToTheFormat) {
  auto filled = [&](cl_channel_order order, cl_channel_type type, auto color) {
    cl::Image2D image(context, CL_MEM_READ_ONLY, cl::ImageFormat(order, type), 2, 2);
    queue.enqueueFillImage(image, color, {0, 0, 0}, {2, 2, 1});
    Bytes pixel(image.getImageInfo<CL_IMAGE_ELEMENT_SIZE>());
    queue.enqueueReadImage(image, CL_TRUE, {1, 1, 0}, {1, 1, 1}, 0, 0, pixel.data());
    return pixel;
  };
  cl_float4 color{{0.5F, 2, -0.25F, 0.2F}};
  EXPECT_THAT(filled(CL_RGBA, CL_UNORM_INT8, color), ElementsAre(128, 255, 0, 51));
  EXPECT_THAT(filled(CL_BGRA, CL_SNORM_INT8, color), ElementsAre(256 - 32, 127, 64, 25));
  EXPECT_THAT(filled(CL_sRGBA, CL_UNORM_INT8, color), ElementsAre(188, 255, 0, 51));
  EXPECT_THAT(filled(CL_RG, CL_HALF_FLOAT, color), ElementsAre(0, 0x38, 0, 0x40));
  EXPECT_THAT(filled(CL_DEPTH, CL_UNORM_INT16, color), ElementsAre(0, 0x80));
  EXPECT_THAT(filled(CL_A, CL_UNORM_INT8, cl_float4{{1, 1, 1, NAN}}), ElementsAre(0));
  EXPECT_THAT(filled(CL_ARGB, CL_SIGNED_INT8, cl_int4{{300, -300, -1, 5}}), ElementsAre(5, 127, 128, 255));
  EXPECT_THAT(filled(CL_RA, CL_UNSIGNED_INT16, cl_uint4{{1U << 31, 0, 0, 258}}), ElementsAre(255, 255, 2, 1));
}

TEST_P(Contract, ColumnsOfAnImageCanBeMappedForWritingSideBySide) {
  Ints pixels = countFrom(0, 6);
  cl::Image2D image(context, CL_MEM_USE_HOST_PTR, oneInt, 3, 2, 0, pixels.data());
  queue.enqueueFillImage(image, cl_int4{{9}}, {0, 0, 0}, {1, 2, 1});
  size_t pitch = 0;
  auto map = [&](size_t x) {
    return static_cast<int *>(
        queue.enqueueMapImage(image, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, {x, 0, 0}, {1, 2, 1}, &pitch, nullptr));
  };
  int *left = map(0), *right = map(2);
  EXPECT_EQ(right, &pixels[2]);
  EXPECT_EQ(pitch, 12);
  EXPECT_CODE(CL_INVALID_OPERATION, map(2));
  right[3] = left[3] + 1;
  queue.enqueueUnmapMemObject(image, left);
  queue.enqueueUnmapMemObject(image, right);
  EXPECT_THAT(pixelsOf(queue, image, {3, 2, 1}), ElementsAre(9, 1, 2, 9, 4, 10));
}

TEST_P(Contract, ImagesAreWhatTheDeviceSaysOfThem) {
  EXPECT_GE(device.getInfo<CL_DEVICE_MAX_READ_IMAGE_ARGS>(), 128);
  EXPECT_GE(device.getInfo<CL_DEVICE_MAX_SAMPLERS>(), 16);
  EXPECT_CODE(offers("cl_khr_image2d_from_buffer") ? CL_SUCCESS : CL_INVALID_OPERATION,
              cl::Image2D(context, oneInt, buffer(Ints(8)), 3, 2, 16));
}

TEST_P(Contract, ImagesShareTheBytesOfTheObjectThatTheyAreMadeFrom) {
  cl::Buffer whole = buffer(countFrom(0, 40)), part = subBuffer(whole, 128, 32);
  cl::Image1DBuffer line(context, 0, oneInt, 8, part);
  cl::Image2D sheet(context, oneInt, part, 3, 2, 16);
  queue.enqueueFillImage(line, cl_int4{{-1}}, {5, 0, 0}, {1, 1, 1});
  EXPECT_THAT(pixelsOf(queue, sheet, {3, 2, 1}), ElementsAre(32, 33, 34, 36, -1, 38));
  EXPECT_EQ(read(whole)[37], -1);
  EXPECT_EQ(sheet.getInfo<CL_MEM_ASSOCIATED_MEMOBJECT>()(), part());
  EXPECT_EQ(sheet.getInfo<CL_MEM_OFFSET>(), 0);
  EXPECT_CODE(CL_INVALID_IMAGE_SIZE, cl::Image2D(context, oneInt, part, 3, 3, 16));

  Ints pixel{0x01020304};
  cl::Image2D linear(context, CL_MEM_COPY_HOST_PTR, cl::ImageFormat(CL_RGBA, CL_UNORM_INT8), 1, 1, 0, pixel.data());
  EXPECT_EQ(pixelsOf(queue, cl::Image2D(context, CL_sRGBA, linear), {1, 1, 1}), pixel);
  EXPECT_CODE(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, cl::Image2D(context, CL_BGRA, linear));
}

TEST_P(Contract, BadImageDescriptionsAreRefused) {
  constexpr cl_mem_object_type flat = CL_MEM_OBJECT_IMAGE2D;
  int pixel = 0;
  EXPECT_CODE(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, makeImage(context, {flat, 1, 1}, {CL_R, CL_UNORM_SHORT_565}));
  EXPECT_CODE(CL_IMAGE_FORMAT_NOT_SUPPORTED, makeImage(context, {CL_MEM_OBJECT_IMAGE1D, 1}, {CL_DEPTH, CL_FLOAT}));
  EXPECT_CODE(CL_INVALID_IMAGE_DESCRIPTOR, makeImage(context, {CL_MEM_OBJECT_BUFFER, 1, 1}));
  EXPECT_CODE(CL_INVALID_IMAGE_DESCRIPTOR, makeImage(context, {CL_MEM_OBJECT_IMAGE1D_BUFFER, 1}));
  EXPECT_CODE(CL_INVALID_IMAGE_DESCRIPTOR, makeImage(context, {flat, 1, 1, 0, 0, 4}));
  EXPECT_CODE(CL_INVALID_IMAGE_DESCRIPTOR,
              makeImage(context, {flat, 1, 1, 0, 0, 6}, oneInt, CL_MEM_USE_HOST_PTR, &pixel));
  EXPECT_CODE(CL_INVALID_IMAGE_DESCRIPTOR,
              makeImage(context, {flat, 1, 4, 0, 0, size_t{1} << 62}, oneInt, CL_MEM_USE_HOST_PTR, &pixel));
  EXPECT_CODE(CL_INVALID_IMAGE_SIZE,
              makeImage(context, {flat, 1, 4, 0, 0, size_t{1} << 32}, oneInt, CL_MEM_USE_HOST_PTR, &pixel));
  EXPECT_CODE(CL_INVALID_IMAGE_SIZE, makeImage(context, {flat, 1, 0}));
  EXPECT_CODE(CL_INVALID_IMAGE_SIZE, makeImage(context, {flat, device.getInfo<CL_DEVICE_IMAGE2D_MAX_WIDTH>() + 1, 1}));
  EXPECT_CODE(CL_INVALID_HOST_PTR, makeImage(context, {flat, 1, 1}, oneInt, 0, &pixel));
}

TEST_P(Contract, BadImageCommandsAreRefused) {
  cl::Image2D image = picture(context, 2, Ints(4)), other(context, 0, cl::ImageFormat(CL_R, CL_FLOAT), 2, 2);
  EXPECT_CODE(CL_INVALID_VALUE, pixelsOf(queue, image, {2, 1, 1}, {SIZE_MAX, 0, 0}));
  EXPECT_CODE(CL_INVALID_VALUE, pixelsOf(queue, image, {1, 1, 2}));
  EXPECT_CODE(CL_MEM_COPY_OVERLAP, queue.enqueueCopyImage(image, image, {0, 0, 0}, {0, 0, 0}, {1, 1, 1}));
  EXPECT_CODE(CL_IMAGE_FORMAT_MISMATCH, queue.enqueueCopyImage(image, other, {0, 0, 0}, {0, 0, 0}, {1, 1, 1}));
  EXPECT_CODE(CL_INVALID_MEM_OBJECT, read(cl::Buffer(image(), true)));
  EXPECT_CODE(CL_INVALID_MEM_OBJECT, pixelsOf(queue, anyImage(buffer({1})), {1, 1, 1}));
  EXPECT_CODE(CL_INVALID_OPERATION, pixelsOf(queue, picture(context, 1, {1}, CL_MEM_HOST_NO_ACCESS), {1, 1, 1}));
}

TEST_P(Contract, ImageArgumentsMustSuitTheirDeclarations) {
  cl::Kernel copy = kernel("kernel void test(read_only image2d_t from, write_only image2d_t to, sampler_t how) {}");
  EXPECT_CODE(CL_INVALID_MEM_OBJECT, copy.setArg(0, buffer({1})));
  EXPECT_CODE(CL_INVALID_MEM_OBJECT, copy.setArg(0, cl::Image1D(context, 0, oneInt, 1)));
  EXPECT_CODE(CL_INVALID_ARG_VALUE, copy.setArg(0, picture(context, 1, {1}, CL_MEM_WRITE_ONLY)));
  EXPECT_CODE(CL_INVALID_ARG_VALUE, copy.setArg(1, picture(context, 1, {1}, CL_MEM_READ_ONLY)));
  EXPECT_CODE(CL_INVALID_SAMPLER, copy.setArg(2, buffer({1})));
  EXPECT_CODE(CL_INVALID_VALUE, cl::Sampler(context, CL_FALSE, CL_FILTER_LINEAR, CL_FILTER_LINEAR));
}

TEST_P(Contract, AKernelSamplesRightlyHoweverManyFormatsAndSamplersItMeets) {
  cl::Kernel sample = kernel("kernel void test(read_only image1d_t from, sampler_t how, global int *out) {"
                             "  *out = read_imagei(from, how, 1.375f).x; }");
  cl::Buffer out = buffer({0});
  auto expectSamples = [&](cl_channel_type type, auto pixels) {
    cl::Image1D image(context, CL_MEM_COPY_HOST_PTR, cl::ImageFormat(CL_R, type), pixels.size(), pixels.data());
    for (auto [addressing, expected] : {std::pair(CL_ADDRESS_CLAMP, 0), std::pair(CL_ADDRESS_CLAMP_TO_EDGE, 4),
                                        std::pair(CL_ADDRESS_REPEAT, 2), std::pair(CL_ADDRESS_MIRRORED_REPEAT, 3)}) {
      setArguments(sample, image, cl::Sampler(context, CL_TRUE, addressing, CL_FILTER_NEAREST), out);
      queue.enqueueNDRangeKernel(sample, cl::NullRange, 1);
      EXPECT_EQ(read(out), Ints{expected}) << type << " " << addressing;
    }
  };
  expectSamples(CL_SIGNED_INT8, std::array<int8_t, 4>{1, 2, 3, 4});
  expectSamples(CL_SIGNED_INT16, std::array<int16_t, 4>{1, 2, 3, 4});
  expectSamples(CL_SIGNED_INT32, std::array<int32_t, 4>{1, 2, 3, 4});
}

TEST_P(TwoDevices, AnImageFollowsKernelsBackAndForth) {
  cl::Kernel add = kernel(R"(
    kernel void test(read_write image2d_t image) {
      int2 at = (int2)(get_global_id(0), get_global_id(1));
      write_imagei(image, at, read_imagei(image, at) + 10);
    })",
                          "-cl-std=CL3.0");
  cl::Image2D image = picture(context, 3, countFrom(0, 6));
  add.setArg(0, image);
  for (size_t round = 0; round < 4; ++round) {
    cl::CommandQueue next(context, devices[round % 2]);
    next.enqueueNDRangeKernel(add, cl::NullRange, {3, 2});
    next.finish();
  }
  EXPECT_EQ(pixelsOf(queue, image, {3, 2, 1}), countFrom(40, 6));
}

} // namespace
} // namespace weft::test
