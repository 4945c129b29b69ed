// Dense images with aligned rows, which a GPU samples with its texture units.
#include "kernel/image/image_kernels.h"

#include <random>

namespace weft::test {
namespace {

class Textures : public ImageKernels {
protected:
  void expectSamples(const ImageType &type, const Format &format, const Sampler &sampler) {
    HostImage image(type, format, {32, 4, 2}, true);
    std::mt19937 generator(sampler.addressing);
    auto between = [&](int low, int high) { return std::uniform_int_distribution(low, high)(generator); };
    // Random bits would make floats too large for any tolerance.
    for (const Coordinate &at : image.coordinates(0))
      if (!format.type.isNormalized)
        image.write(at, {between(-8, 8) / 8.0L, between(0, 8) / 8.0L, at[0] / 32, at[1] / 4});
    std::vector<Coordinate> coordinates(512);
    // None is on a seam between texels.
    for (Coordinate &at : coordinates)
      for (int axis = 0; axis < type.axes; axis++)
        at[axis] = (between(-4 * image.size[axis], 8 * image.size[axis]) + 0.5L) / 4 /
                   (sampler.isNormalized ? image.size[axis] : 1);
    // The CTS allows a linear filter this much, and a conversion 1.5 ULP.
    expectReads(image, {Code::Specialized, sampler, floatType}, coordinates,
                sampler.filter == CL_FILTER_LINEAR ? 0.005 : 0x3p-24);
  }
};

TEST_F(Textures, FollowEverySampler) {
  for (const ImageType &type : {image2d, image3d})
    for (cl_filter_mode filter : {CL_FILTER_NEAREST, CL_FILTER_LINEAR})
      for (cl_addressing_mode addressing = CL_ADDRESS_NONE; addressing <= CL_ADDRESS_MIRRORED_REPEAT; addressing++)
        for (bool isNormalized : {false, true})
          if (isNormalized || addressing < CL_ADDRESS_REPEAT)
            expectSamples(type, formatOf(CL_RG, CL_UNORM_INT8), {isNormalized, addressing, filter});
}

TEST_F(Textures, HaveEachOrderAndTypeWithItsBorder) {
  const Sampler bordered{true, CL_ADDRESS_CLAMP, CL_FILTER_LINEAR};
  for (const ChannelOrder &order : channelOrders())
    if (order.value != CL_DEPTH) expectSamples(image2d, formatOf(order.value, CL_UNORM_INT8), bordered);
  for (cl_channel_type type : {CL_SNORM_INT8, CL_SNORM_INT16, CL_UNORM_INT16, CL_HALF_FLOAT, CL_FLOAT})
    expectSamples(image2d, formatOf(CL_RGBA, type), bordered);
}

TEST_F(Textures, AreReadAtIntegersAndAsHalves) {
  HostImage image(image2d, formatOf(CL_BGRA, CL_UNORM_INT8), {8, 4}, true);
  const Sampler edge{.addressing = CL_ADDRESS_CLAMP_TO_EDGE};
  expectReads(image, {.sampler = edge}, image.coordinates(2), 0x3p-24);
  expectReads(image, {.sampler = edge, .colourType = halfType}, image.coordinates(2), 0x1p-11);
}

TEST_F(Textures, ShowWhatEachEarlierCommandWrote) {
  cl::Program program = device.build(R"(
    constant sampler_t linear = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    float4 middle(read_only image2d_t image) { return read_imagef(image, linear, (float2)(4, 1)); }
    kernel void test(read_only image2d_t a, read_only image2d_t b, write_only image2d_t out) {
      write_imagef(out, (int2)(get_global_id(0), get_global_id(1)), middle(a) + 2 * middle(b));
    })");
  std::vector<cl::Image2D> images;
  const std::array<size_t, 3> origin{}, whole{8, 2, 1};
  for (float value : {1.0F, 2.0F, 0.0F})
    device.queue.enqueueFillImage(images.emplace_back(device.context, 0, cl::ImageFormat(CL_R, CL_FLOAT), 8, 2),
                                  cl_float4{{value}}, origin, whole);
  cl::KernelFunctor<cl::Image2D, cl::Image2D, cl::Image2D> step(program, "test");
  for (size_t round = 0; round < 4; round++)
    step({device.queue, {8, 2}}, images[round % 3], images[(round + 1) % 3], images[(round + 2) % 3]);
  std::vector<float> texels(16);
  device.queue.enqueueReadImage(images[2], CL_TRUE, origin, whole, 0, 0, texels.data());
  EXPECT_EQ(texels, std::vector<float>(16, 70));
}

TEST_F(Textures, OfVolumesAreFilteredToWithinAHundredthUnderUnsafeMath) {
  constexpr int side = 4, points = 1024;
  cl::Program program = device.build(R"(
    constant sampler_t linear = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    kernel void look(read_only image3d_t image, global float4 *at) {
      at[get_global_id(0)].w = read_imagef(image, linear, at[get_global_id(0)] + 0.5f).x;
    })",
                                     "-cl-unsafe-math-optimizations");
  std::mt19937 generator(side); // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  std::vector<float> texels(size_t{side} * side * side), samples(size_t{4} * points);
  for (float &texel : texels) texel = static_cast<float>(generator() % 2);
  for (float &coordinate : samples) coordinate = std::uniform_real_distribution<float>(0, side - 1)(generator);
  cl::Image3D image(device.context, CL_MEM_COPY_HOST_PTR, {CL_R, CL_FLOAT}, side, side, side, 0, 0, texels.data());
  cl::Buffer buffer(device.context, CL_MEM_COPY_HOST_PTR, samples.size() * sizeof(float), samples.data());
  cl::KernelFunctor<cl::Image3D, cl::Buffer>(program, "look")({device.queue, points}, image, buffer);
  device.queue.enqueueReadBuffer(buffer, CL_TRUE, 0, samples.size() * sizeof(float), samples.data());
  for (const float *sample = samples.data(); sample < samples.data() + samples.size(); sample += 4) {
    auto weight = [&](int axis, int position) { return std::max(1 - std::abs(sample[axis] - position), 0.0F); };
    float expected = 0;
    for (int index = 0; index < side * side * side; ++index)
      expected +=
          texels[index] * weight(0, index % side) * weight(1, index / side % side) * weight(2, index / side / side);
    ASSERT_NEAR(sample[3], expected, 0.01) << sample[0] << " " << sample[1] << " " << sample[2];
  }
}

TEST_F(Textures, OfVolumesShowWhatEachEarlierCommandWrote) {
  cl::Program program = device.build(R"(
    constant sampler_t linear = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    kernel void look(read_only image3d_t image, global float *x) { *x = read_imagef(image, linear, (float4)(2.5f, 1.5f, 2, 0)).x; }
    kernel void set(write_only image3d_t image, int slice) { write_imagef(image, (int4)(2, 1, slice, 0), (float4)1); })",
                                     "-cl-std=CL3.0 -cl-unsafe-math-optimizations");
  cl::KernelFunctor<cl::Image3D, cl::Buffer> look(program, "look");
  cl::KernelFunctor<cl::Image3D, int> set(program, "set");
  cl::CommandQueue other(device.context, device.device);
  cl::Buffer result(device.context, 0, sizeof(float));
  // A texel of each size.
  for (cl::ImageFormat format : {cl::ImageFormat(CL_R, CL_UNORM_INT8),
                                 {CL_R, CL_HALF_FLOAT},
                                 {CL_R, CL_FLOAT},
                                 {CL_RG, CL_FLOAT},
                                 {CL_RGBA, CL_FLOAT}}) {
    cl::Image3D image(device.context, 0, format, 3, 2, 4);
    auto expectMean = [&](float expected) {
      device.queue.finish();
      for (cl::CommandQueue *queue : {&device.queue, &other}) {
        float mean = -1;
        look({*queue, 1}, image, result);
        queue->enqueueReadBuffer(result, CL_TRUE, 0, sizeof mean, &mean);
        EXPECT_NEAR(mean, expected, 0.005) << format.image_channel_order << " " << format.image_channel_data_type;
      }
    };
    device.queue.enqueueFillImage(image, cl_float4{}, {0, 0, 0}, {3, 2, 4});
    expectMean(0);
    set({device.queue, 1}, image, 1);
    expectMean(0.5);
    device.queue.enqueueCopyImage(image, image, {2, 1, 1}, {2, 1, 2}, {1, 1, 1});
    expectMean(1);
    const std::array<float, 4> zeros{};
    device.queue.enqueueWriteImage(image, CL_TRUE, {2, 1, 1}, {1, 1, 1}, 0, 0, zeros.data());
    expectMean(0.5);
  }
}

} // namespace
} // namespace weft::test
