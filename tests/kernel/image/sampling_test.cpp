#include "kernel/image/image_kernels.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <sys/mman.h>

#include <climits>
#include <random>

namespace weft::test {
namespace {

/// Those for which the specification defines the result at every finite coordinate.
std::vector<Sampler> samplers() {
  std::vector<Sampler> all;
  for (cl_filter_mode filter : {CL_FILTER_NEAREST, CL_FILTER_LINEAR}) {
    for (cl_addressing_mode addressing : {CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP})
      all.push_back({false, addressing, filter});
    for (cl_addressing_mode addressing :
         {CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP, CL_ADDRESS_REPEAT, CL_ADDRESS_MIRRORED_REPEAT})
      all.push_back({true, addressing, filter});
  }
  return all;
}

class ImageTypes : public ImageKernels, public testing::WithParamInterface<ImageType> {
protected:
  HostImage imageOf(std::array<int, 3> size) const {
    return {type, type.isDepth ? formatOf(CL_DEPTH, CL_UNORM_INT16) : formatOf(CL_RGBA, CL_UNORM_INT8), size};
  }

  /// Each of `values` on each axis, and with each other.
  std::vector<Coordinate> combinations(const std::vector<Number> &values) const {
    std::vector<Coordinate> all(1);
    for (int axis = 0; axis < type.axes + type.isArray; axis++)
      for (Coordinate at : std::exchange(all, {}))
        for (Number value : values) {
          at[axis] = value;
          all.push_back(at);
        }
    return all;
  }

  const ImageType &type = GetParam();
  HostImage image = imageOf({19, 5, 3});
};

TEST_P(ImageTypes, AreReadWithoutASamplerAndHaveABorder) {
  for (bool isReadWrite : {false, true}) expectReads(image, {.isReadWrite = isReadWrite}, image.coordinates(2));
  expectReads(image, {}, combinations({INT_MIN, -1, 1, 1 << 30, INT_MAX}));
}

TEST_P(ImageTypes, AreWrittenOnlyInside) {
  std::vector<Number> components{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7};
  for (bool isReadWrite : {false, true})
    expectWrites(image, {.isReadWrite = isReadWrite}, image.coordinates(2), components);
  expectWrites(image, {}, combinations({INT_MIN, -1, 1, 1 << 30, INT_MAX}), components);
}

TEST_P(ImageTypes, DescribeThemselves) {
  std::vector<std::pair<std::string, int>> queries{{"channel_order(image)", image.format.order.value},
                                                   {"channel_data_type(image)", image.format.type.value},
                                                   {"width(image)", 19}};
  if (type.axes >= 2) queries.insert(queries.end(), {{"height(image)", 5}, {"dim(image).x", 19}, {"dim(image).y", 5}});
  if (type.axes == 3) queries.insert(queries.end(), {{"depth(image)", 3}, {"dim(image).z", 3}, {"dim(image).w", 0}});
  if (type.isArray) queries.emplace_back("array_size(image)", image.size[type.axes]);

  std::string body;
  std::vector<int> expected;
  for (auto &[query, value] : queries) {
    body += fmt::format("*answers++ = get_image_{};", query);
    expected.push_back(value);
  }
  for (const char *access : {"read_only", "write_only", "read_write"}) {
    std::vector<int> answers(expected.size(), -1);
    std::string source =
        fmt::format("kernel void test({} {} image, global int *answers) {{{}}}", access, type.name, body);
    device.run(device.build(source, "-cl-std=CL3.0"), 1, 1, share(image, CL_MEM_READ_WRITE), answers);
    EXPECT_EQ(answers, expected) << access;
  }
}

class SampledImageTypes : public ImageTypes {
protected:
  /// From well before the image to well after it. Their few digits keep the device's arithmetic exact.
  std::vector<Coordinate> scattered(const Sampler &sampler) const {
    std::mt19937 generator(sampler.addressing);
    std::vector<Coordinate> all(1000);
    for (Coordinate &at : all) {
      auto eighths = [&](int size) { return std::uniform_int_distribution(-24, 8 * size + 24)(generator) / 8.0L; };
      // An odd number of 128ths is on no seam between texels, where mirroring may take either side.
      auto normalized = [&] { return (std::uniform_int_distribution(-160, 160)(generator) * 2 + 1) / 128.0L; };
      for (int axis = 0; axis < type.axes + type.isArray; axis++)
        at[axis] = sampler.isNormalized && axis < type.axes ? normalized() : eighths(image.size[axis]);
    }
    return all;
  }

  void expectSamples(const HostImage &sampled, Code code) {
    for (const Sampler &sampler : samplers()) {
      SCOPED_TRACE(fmt::format("sampler {} {:#x} {:#x}", sampler.isNormalized, sampler.addressing, sampler.filter));
      expectReads(sampled, {code, sampler, floatType}, scattered(sampler),
                  sampler.filter == CL_FILTER_LINEAR ? 0x1p-21 : 0);
    }
  }
};

TEST_P(SampledImageTypes, FollowEverySamplerThatTheyAreCompiledFor) { expectSamples(image, Code::Specialized); }

TEST_P(SampledImageTypes, FollowEverySamplerInGeneralCode) {
  expectSamples(image, Code::General);
  expectSamples(imageOf({1, 1, 2}), Code::General);
}

TEST_P(SampledImageTypes, ClampIntegerCoordinates) {
  for (cl_addressing_mode addressing : {CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP})
    expectReads(image, {.sampler = Sampler{.addressing = addressing}}, combinations({INT_MIN, -1, 0, 2, 19, INT_MAX}));
}

TEST_P(SampledImageTypes, GiveATexelOrTheBorderForAnyCoordinate) {
  std::vector<Colour> allowed;
  for (const Coordinate &at : image.coordinates(1)) {
    Colour &colour = allowed.emplace_back(image.read(at));
    for (Number &component : colour) component = floatType.round(component);
    if (type.isDepth) colour[3] = 0;
  }
  std::vector<Coordinate> wild = combinations({notANumber, infinity, -infinity, 0x1p31, -0x1p100, -0x1p-100, 1});
  for (bool isNormalized : {false, true})
    for (cl_addressing_mode addressing = CL_ADDRESS_NONE; addressing <= CL_ADDRESS_MIRRORED_REPEAT; addressing++) {
      if (!isNormalized && addressing >= CL_ADDRESS_REPEAT) continue;
      EXPECT_THAT(read(image, {Code::General, Sampler{isNormalized, addressing}, floatType}, wild),
                  testing::Each(testing::AnyOfArray(allowed)));
      // Its weights may be NaN, so all that the linear filter has to do is not to fault.
      read(image, {Code::General, Sampler{isNormalized, addressing, CL_FILTER_LINEAR}, floatType}, wild);
    }
}

INSTANTIATE_TEST_SUITE_P(, ImageTypes,
                         testing::Values(image1d, image1dArray, image1dBuffer, image2d, image2dArray, image2dDepth,
                                         image2dArrayDepth, image3d),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, SampledImageTypes,
                         testing::Values(image1d, image1dArray, image2d, image2dArray, image2dDepth, image2dArrayDepth,
                                         image3d),
                         testing::PrintToStringParamName());

using ImageAddresses = ImageKernels;

TEST_F(ImageAddresses, IntegersFollowTheAddressingMode) {
  HostImage image(image2d, formatOf(CL_RG, CL_SIGNED_INT16), {4, 2});
  expectReads(image, {.sampler = Sampler{true, CL_ADDRESS_REPEAT}, .coordinateType = floatType},
              {{-0.1, 0.1}, {1.3, -0.2}, {7.6, 2.6}, {1, 1}});
}

TEST_F(ImageAddresses, RowsOfWorkItemsRunOverTheEdges) {
  HostImage image(image2d, formatOf(CL_R, CL_UNSIGNED_INT32), {100, 6});
  cl::Program program = device.build(R"(
    kernel void test(read_only image2d_t image, sampler_t sampler, global uint *results) {
      int x = get_global_id(0), y = get_global_id(1);
      results[y * 128 + x] = read_imageui(image, sampler, (int2)(x - 5, y - 1)).x;
    })");
  for (cl_addressing_mode addressing : {CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP}) {
    std::vector<cl_uint> results(128 * 8), expected;
    device.run(program, {128, 8}, {16, 4}, share(image, CL_MEM_READ_ONLY),
               cl::Sampler(device.context, false, addressing, CL_FILTER_NEAREST), results);
    for (int y = 0; y < 8; y++)
      for (int x = 0; x < 128; x++)
        expected.push_back(image.sample({.addressing = addressing}, {x - 5.0L, y - 1.0L})[0]);
    EXPECT_EQ(results, expected);
  }
}

TEST_F(ImageAddresses, ReachBeyondFourGibibytes) {
  constexpr size_t rowPitch = size_t{1} << 21, rows = 2049, bytes = rows * rowPitch;
  if (device.device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>() < bytes) GTEST_SKIP() << "the device has too little memory";
  auto unmap = [](cl_uint *pages) { munmap(pages, bytes); };
  void *pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(pages, MAP_FAILED);
  std::unique_ptr<cl_uint[], decltype(unmap)> memory(static_cast<cl_uint *>(pages), unmap);
  cl_uint *lastRow = &memory[(bytes - rowPitch) / sizeof(cl_uint)];
  lastRow[1] = 7;

  auto expectIncrement = [&](const std::string &type, const cl::Image &image, const std::string &lastRowAt,
                             const std::array<size_t, 3> &position) {
    cl_uint expected = lastRow[1] + 1;
    device.run(device.build(fmt::format("kernel void test(read_write {0} image) {{"
                                        "  write_imageui(image, {1}, read_imageui(image, {1}) + 1);"
                                        "}}",
                                        type, lastRowAt),
                            "-cl-std=CL3.0"),
               3, cl::NullRange, image);
    device.queue.enqueueReadImage(image, CL_TRUE, position, {1, 1, 1}, 0, 0, &lastRow[1]);
    EXPECT_EQ(lastRow[1], expected) << type;
  };
  cl::ImageFormat format(CL_R, CL_UNSIGNED_INT32);
  expectIncrement("image2d_t", cl::Image2D(device.context, CL_MEM_USE_HOST_PTR, format, 3, rows, rowPitch, pages),
                  "(int2)(get_global_id(0), 2048)", {1, 2048, 0});
  expectIncrement(
      "image3d_t",
      cl::Image3D(device.context, CL_MEM_USE_HOST_PTR, format, 3, 3, rows / 3, rowPitch, 3 * rowPitch, pages),
      "(int4)(get_global_id(0), 2, 682, 0)", {1, 2, 682});
}

} // namespace
} // namespace weft::test
