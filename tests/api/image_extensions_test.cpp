// Mipmaps, images of any type over a buffer, and copies of blocks to local memory.
#include "api/contract.h"

#include <CL/cl_ext_weft.h>

#include <bit>

namespace weft::test {
namespace {

constexpr cl_image_format oneFloat{CL_R, CL_FLOAT};

cl::Image2D describedImage(const cl::Context &context, const cl_image_desc &description,
                           const cl_image_format &format = oneFloat) {
  cl_int status = CL_SUCCESS;
  cl::Image2D image(clCreateImage(context(), 0, &format, &description, nullptr, &status));
  if (status) throw cl::Error(status);
  return image;
}

TEST_P(Contract, EachLevelOfAMipmapIsAnImage) {
  cl_image_desc description{
      .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 9, .image_height = 4, .num_mip_levels = 5};
  EXPECT_CODE(CL_INVALID_IMAGE_DESCRIPTOR, describedImage(context, description));
  if (!offers("cl_khr_mipmap_image")) GTEST_SKIP();
  description.num_mip_levels = 4;
  const cl::Image2D image = describedImage(context, description);
  const cl::Program program = build(R"(
    #pragma OPENCL EXTENSION cl_khr_mipmap_image_writes : enable
    kernel void paint(write_only image2d_t image) {
      int2 place = (int2)(get_global_id(0), get_global_id(1));
      int level = get_global_id(2);
      if (level > 0) write_imagef(image, place, level, (float4)(100 * level));
    }
    kernel void look(global int *out, read_only image2d_t image, sampler_t limited) {
      const sampler_t nearest = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
      float2 place = 0.9f;
      float lod = get_global_id(0) * 0.75f;
      out += 4 * get_global_id(0);
      out[0] = read_imagef(image, nearest, place, lod).x, out[1] = read_imagef(image, limited, place, lod).x;
      out[2] = read_imagef(image, nearest, place, (float2)(0, 0.1f), (float2)(exp2(lod) / 9, 0)).x;
      out[3] = get_image_num_mip_levels(image);
    })",
                                    "-cl-std=CL3.0");
  queue.enqueueFillImage(image, cl_float4{{8}}, {0, 0, 0}, {9, 4, 1});
  cl::KernelFunctor<cl::Image2D>(program, "paint")({queue, cl::NDRange(9, 4, 5)}, image);
  std::array<float, 2> third{};
  queue.enqueueReadImage(image, CL_TRUE, {0, 0, 2}, {2, 1, 1}, 0, 0, third.data());
  EXPECT_THAT(third, testing::Each(200));
  EXPECT_CODE(CL_INVALID_VALUE, queue.enqueueReadImage(image, CL_TRUE, {0, 0, 3}, {2, 1, 1}, 0, 0, third.data()));
  EXPECT_CODE(CL_INVALID_MIP_LEVEL, queue.enqueueReadImage(image, CL_TRUE, {0, 0, 4}, {1, 1, 1}, 0, 0, third.data()));

  const std::array<cl_sampler_properties, 7> modes{CL_SAMPLER_MIP_FILTER_MODE_KHR,
                                                   CL_FILTER_LINEAR,
                                                   CL_SAMPLER_LOD_MIN_KHR,
                                                   std::bit_cast<cl_uint>(0.5F),
                                                   CL_SAMPLER_LOD_MAX_KHR,
                                                   std::bit_cast<cl_uint>(2.5F),
                                                   0};
  const cl::Sampler limited(clCreateSamplerWithProperties(context(), modes.data(), nullptr));
  const cl::Buffer out = buffer(Ints(4 * 4));
  cl::KernelFunctor<cl::Buffer, cl::Image2D, cl::Sampler>(program, "look")({queue, 4}, out, image, limited);
  const Ints seen = read(out);
  // A gradient need not give exactly the level between two.
  EXPECT_THAT(seen, testing::ElementsAre(8, 54, 8, 4, 100, 77, 100, 4, 100, 150, testing::AnyOf(100, 200), 4, 200, 225,
                                         200, 4));
}

TEST_P(Contract, ADepthImageHasLevelsToo) {
  if (!offers("cl_khr_mipmap_image")) GTEST_SKIP();
  const cl::Image2D image = describedImage(
      context, {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 2, .num_mip_levels = 2},
      {CL_DEPTH, CL_FLOAT});
  queue.enqueueFillImage(image, cl_float4{{3}}, {0, 0, 0}, {4, 2, 1});
  queue.enqueueFillImage(image, cl_float4{{5}}, {0, 0, 1}, {2, 1, 1});
  const cl::Program program = build(R"(
    kernel void look(global int *out, read_only image2d_depth_t image) {
      const sampler_t nearest = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
      out[get_global_id(0)] = read_imagef(image, nearest, (float2)0.5f, (float)get_global_id(0));
    })",
                                    "-cl-std=CL3.0");
  const cl::Buffer out = buffer(Ints(2));
  cl::KernelFunctor<cl::Buffer, cl::Image2D>(program, "look")({queue, 2}, out, image);
  EXPECT_THAT(read(out), testing::ElementsAre(3, 5));
}

TEST_P(Contract, AnArrayOfImagesLiesOverABuffer) {
  if (!offers("cl_ext_image_from_buffer")) GTEST_SKIP();
  cl_image_desc description{.image_type = CL_MEM_OBJECT_IMAGE2D_ARRAY,
                            .image_width = 2,
                            .image_height = 2,
                            .image_array_size = 2,
                            .image_row_pitch = 12,
                            .image_slice_pitch = 36};
  size_t bytes = 0;
  auto ask = [&](const cl_image_desc &shape, cl_image_requirements_info_ext name) {
    return reinterpret_cast<decltype(&clGetImageRequirementsInfoEXT)>(
        clGetExtensionFunctionAddressForPlatform(cl::Platform::getDefault()(), "clGetImageRequirementsInfoEXT"))(
        context(), nullptr, 0, &oneFloat, &shape, name, sizeof bytes, &bytes, nullptr);
  };
  EXPECT_EQ(ask({.image_type = CL_MEM_OBJECT_IMAGE1D}, CL_IMAGE_REQUIREMENTS_ROW_PITCH_ALIGNMENT_EXT),
            CL_INVALID_IMAGE_DESCRIPTOR);
  ASSERT_EQ(ask(description, CL_IMAGE_REQUIREMENTS_SIZE_EXT), CL_SUCCESS);
  ASSERT_EQ(bytes, 72);
  const cl::Buffer pixels = buffer(countFrom(0, 18));
  description.mem_object = pixels();
  Ints inside(8);
  queue.enqueueReadImage(describedImage(context, description), CL_TRUE, {0, 0, 0}, {2, 2, 2}, 0, 0, inside.data());
  EXPECT_EQ(inside, (Ints{0, 1, 3, 4, 9, 10, 12, 13}));
  ++description.image_array_size;
  EXPECT_CODE(CL_INVALID_IMAGE_SIZE, describedImage(context, description));
}

TEST_P(Contract, AGroupCopiesBlocksThroughLocalMemory) {
  if (!offers("cl_khr_extended_async_copies")) GTEST_SKIP();
  cl::Kernel copy = kernel(R"(kernel void test(global int *data) {
    local int block[8];
    event_t copied = async_work_group_copy_3D3D(block, 0, data, 1, sizeof(int), 2, 2, 2, 3, 9, 2, 4, 0);
    async_work_group_copy_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    copied = async_work_group_copy_2D2D(data, 0, block, 0, sizeof(int), 4, 2, 4, 5, copied);
    wait_group_events(1, &copied);
  })");
  const cl::Buffer data = buffer(countFrom(0, 15));
  copy.setArg(0, data);
  queue.enqueueNDRangeKernel(copy, cl::NullRange, 3, 3);
  EXPECT_EQ(read(data), (Ints{1, 2, 4, 5, 4, 10, 11, 13, 14, 9, 10, 11, 12, 13, 14}));
}

} // namespace
} // namespace weft::test
