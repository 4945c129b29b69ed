#include "api/contract.h"

namespace weft::test {
namespace {

using testing::Each;
using testing::ElementsAre;

size_t subGroupInfo(const cl::Kernel &kernel, cl_kernel_sub_group_info name, const std::vector<size_t> &input = {}) {
  size_t value = 0;
  cl_int status = clGetKernelSubGroupInfo(kernel(), nullptr, name, input.size() * sizeof(size_t), input.data(),
                                          sizeof value, &value, nullptr);
  if (status != CL_SUCCESS) throw cl::Error(status);
  return value;
}

TEST_P(Contract, KernelsSeeTheVersionThatTheDeviceReports) {
  const int version = resultOf(build("kernel void test(global int *out) { *out = __OPENCL_VERSION__; }")).at(0);
  EXPECT_THAT(device.getInfo<CL_DEVICE_VERSION>(),
              testing::StartsWith("OpenCL " + std::to_string(version / 100) + "." + std::to_string(version / 10 % 10)));
}

TEST_P(Contract, SubGroupQueriesAgreeWithWhatTheKernelSees) {
  cl::Kernel sizes = kernel("kernel void test(global int *out) {"
                            "  out[0] = get_max_sub_group_size(); out[1] = get_num_sub_groups(); }",
                            "-cl-std=CL3.0");
  cl::Buffer out = buffer(Ints(2));
  sizes.setArg(0, out);
  for (size_t width : {1, 11, 32}) {
    queue.enqueueNDRangeKernel(sizes, cl::NullRange, {width, 3}, {width, 3});
    EXPECT_THAT(read(out), ElementsAre(subGroupInfo(sizes, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, {width, 3}),
                                       subGroupInfo(sizes, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, {width, 3})));
  }
  size_t items = subGroupInfo(sizes, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, {5});
  queue.enqueueNDRangeKernel(sizes, cl::NullRange, items, items);
  EXPECT_THAT(read(out), ElementsAre(items / 5, 5));
  size_t most = subGroupInfo(sizes, CL_KERNEL_MAX_NUM_SUB_GROUPS);
  EXPECT_EQ(subGroupInfo(sizes, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, {most + 1}), 0);
  EXPECT_CODE(CL_INVALID_VALUE, subGroupInfo(sizes, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, {1, 1, 1, 1}));
}

TEST_P(Contract, TheSubGroupExtensionComesWithItsFunctionAndIndependentProgress) {
  EXPECT_EQ(device.getInfo<CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS>() != 0, offers("cl_khr_subgroups"));
  EXPECT_NE(
      clGetExtensionFunctionAddressForPlatform(device.getInfo<CL_DEVICE_PLATFORM>(), "clGetKernelSubGroupInfoKHR"),
      nullptr);
}

TEST_P(Contract, AKernelCanRequireEachReportedSubGroupSize) {
  std::vector<size_t> sizes;
  device.getInfo(CL_DEVICE_SUB_GROUP_SIZES_INTEL, &sizes);
  ASSERT_FALSE(sizes.empty());
  for (size_t size : sizes) {
    cl::Program program = build("__attribute__((intel_reqd_sub_group_size(SIZE)))"
                                "kernel void test(global int *out) { out[get_local_id(0)] = get_sub_group_size(); }",
                                "-cl-std=CL3.0 -DSIZE=" + std::to_string(size));
    EXPECT_EQ(subGroupInfo({program, "test"}, CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL), size);
    EXPECT_EQ(subGroupInfo({program, "test"}, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, {2 * size}), size);
    EXPECT_THAT(resultOf(program, 2 * size), Each(size));
  }
}

TEST_P(Contract, ProgramScopeVariablesAreInitializedOnceAndCounted) {
  cl::Program program = build(
      "global int counts[100] = {40}; kernel void test(global int *out) { *out = ++counts[*out]; }", "-cl-std=CL2.0");
  EXPECT_GE(program.getBuildInfo<CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE>(device), 400);
  EXPECT_EQ(resultOf(program), Ints{41});
  EXPECT_EQ(resultOf(program), Ints{42});
}

TEST_P(Contract, CxxForOpenClHasTheReportedVersion) {
  cl_version version = 0;
  device.getInfo(CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT, &version);
  cl::Program program = build("kernel void test(global int *out) { *out = __OPENCL_CPP_VERSION__; }", "-cl-std=CLC++");
  EXPECT_THAT(resultOf(program), ElementsAre(CL_VERSION_MAJOR(version) * 100 + CL_VERSION_MINOR(version) * 10));
}

} // namespace
} // namespace weft::test
