#include "kernel/image/image_kernels.h"

#include <cmath>

namespace weft::test {
namespace {

constexpr Number srgbTolerance = 0x1p-18;

/// The type's own limits, those of narrower channels, ties, and values all over the normalized range and past it.
std::vector<Number> componentsOf(const ScalarType &type) {
  std::vector<Number> values = type.edges(), random = type.random(40, 1);
  values.insert(values.end(), random.begin(), random.end());
  for (Number limit : {127, 255, 32767, 65535})
    for (Number value : {limit, limit + 1, -limit - 1, -limit - 2, limit / 3})
      values.push_back(type.isReal() ? 2.5L / value : std::trunc(value));
  for (int step = -150; step <= 150; step++) values.push_back(type.isReal() ? step / 128.0L : step);
  return values;
}

class ImageFormats : public ImageKernels, public testing::WithParamInterface<std::tuple<ChannelOrder, Code>> {
protected:
  std::vector<HostImage> images() const {
    std::vector<HostImage> all;
    for (const Format &format : formatsOf(order))
      all.push_back({order == CL_DEPTH ? image2dDepth : image2d, format, {37, 11}});
    return all;
  }

  cl_channel_order order = std::get<ChannelOrder>(GetParam()).value;
  Code code = std::get<Code>(GetParam());
};

TEST_P(ImageFormats, ReadAsColoursWithinABorder) {
  for (const HostImage &image : images())
    expectReads(image, {.code = code, .sampler = Sampler()}, image.coordinates(1),
                order == CL_sRGBA ? srgbTolerance : 0);
}

using WritableImageFormats = ImageFormats;

TEST_P(WritableImageFormats, RoundAndSaturateWhatIsWritten) {
  for (const HostImage &image : images())
    expectWrites(image, {.code = code}, image.coordinates(1), componentsOf(image.format.type.colourType()));
}

auto eachCodeFor(const std::vector<ChannelOrder> &orders) {
  return testing::Combine(testing::ValuesIn(orders), testing::Values(Code::Specialized, Code::General));
}

std::vector<ChannelOrder> writableOrders() {
  std::vector<ChannelOrder> orders = channelOrders();
  std::erase_if(orders, [](const ChannelOrder &order) { return order.value == CL_sRGBA; });
  return orders;
}

std::string nameOf(const testing::TestParamInfo<ImageFormats::ParamType> &info) {
  auto &[order, code] = info.param;
  return std::string(order.name) + (code == Code::General ? "_general" : "_specialized");
}

INSTANTIATE_TEST_SUITE_P(, ImageFormats, eachCodeFor(channelOrders()), nameOf);
INSTANTIATE_TEST_SUITE_P(, WritableImageFormats, eachCodeFor(writableOrders()), nameOf);

class ImageChannels : public ImageKernels {
protected:
  /// Each channel of its texels counts through all bit patterns.
  static HostImage counting(const Format &format) {
    const ScalarType &stored = format.type.stored;
    HostImage image(image2d, format, {256, 1 << (stored.bits - 8)});
    for (int y = 0; y < image.size[1]; y++)
      for (int x = 0; x < image.size[0]; x++)
        std::ranges::copy(stored.pack(std::vector(format.order.channels.size(), stored.fromBits(y * 256 + x))),
                          &image.memory[y * image.pitches[1] + x * image.pitches[0]]);
    return image;
  }
};

TEST_F(ImageChannels, EveryNormalizedValueIsCorrectlyRounded) {
  for (cl_channel_type type : {CL_UNORM_INT8, CL_SNORM_INT8, CL_UNORM_INT16, CL_SNORM_INT16}) {
    HostImage image = counting(formatOf(CL_R, type));
    expectReads(image, {}, image.coordinates(0));
  }
}

TEST_F(ImageChannels, EverySrgbValueBecomesLinearAndTheEndsAreExact) {
  HostImage image = counting(formatOf(CL_sRGBA, CL_UNORM_INT8));
  expectReads(image, {}, image.coordinates(0), srgbTolerance);
  expectReads(image, {}, {{0}, {255}});
}

TEST_F(ImageChannels, AreFilteredAfterTheyAreDecoded) {
  for (const Format &format : {formatOf(CL_sRGBA, CL_UNORM_INT8), formatOf(CL_RA, CL_SNORM_INT8)}) {
    HostImage image = counting(format);
    std::vector<Coordinate> coordinates = image.coordinates(1);
    for (Coordinate &at : coordinates) at[1] += 0.25;
    expectReads(image, {.sampler = Sampler{.filter = CL_FILTER_LINEAR}, .coordinateType = floatType}, coordinates,
                srgbTolerance);
  }
}

TEST_F(ImageChannels, AreReadAndWrittenAsHalves) {
  for (cl_channel_type type : {CL_HALF_FLOAT, CL_UNORM_INT8, CL_SNORM_INT8}) {
    HostImage image(image2d, formatOf(CL_RGBA, type), {37, 11});
    expectReads(image, {.colourType = halfType}, image.coordinates(0));
    expectWrites(image, {.colourType = halfType}, image.coordinates(0), componentsOf(halfType));
  }
}

} // namespace
} // namespace weft::test
