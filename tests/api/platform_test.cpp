#include "api/contract.h"
#include "harness/command_buffer.h"

#include <CL/cl_icd.h>

#include <future>
#include <set>

namespace weft::test {
namespace {

using testing::HasSubstr;
using testing::MatchesRegex;

TEST_P(Contract, VersionStringsAreWellFormed) {
  cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
  EXPECT_EQ(platform.getInfo<CL_PLATFORM_NAME>(), "Weft");
  EXPECT_THAT(platform.getInfo<CL_PLATFORM_VERSION>(), MatchesRegex("OpenCL 3\\.1 .+"));
  EXPECT_THAT(platform.getInfo<CL_PLATFORM_EXTENSIONS>(), HasSubstr("cl_khr_icd"));
  bool hasAll = offers("cl_khr_il_program") && offers("cl_khr_device_uuid") && offers("cl_khr_subgroup_rotate");
  EXPECT_THAT(device.getInfo<CL_DEVICE_VERSION>(), MatchesRegex(hasAll ? "OpenCL 3\\.1 .+" : "OpenCL 3\\.0 .+"));
  EXPECT_THAT(device.getInfo<CL_DEVICE_OPENCL_C_VERSION>(), MatchesRegex("OpenCL C 1\\.2 .+"));
}

TEST_P(Contract, LimitsReachTheFullProfilesMinimums) {
  EXPECT_GE(device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(), 1);
  EXPECT_GE(device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>(), 32 << 10);
  EXPECT_GE(device.getInfo<CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE>(), 64 << 10);
  EXPECT_GE(device.getInfo<CL_DEVICE_MAX_PARAMETER_SIZE>(), 1024);
  EXPECT_GE(device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>(), 8 * sizeof(cl_long16));
  EXPECT_GE(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(),
            std::min<cl_ulong>(1 << 30, device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>() / 4));
  EXPECT_EQ(device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>(), CL_FP_FMA | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO |
                                                              CL_FP_ROUND_TO_INF | CL_FP_INF_NAN | CL_FP_DENORM);
  EXPECT_TRUE(device.getInfo<CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES>() & CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP);
  EXPECT_TRUE(device.getInfo<CL_DEVICE_ATOMIC_FENCE_CAPABILITIES>() & CL_DEVICE_ATOMIC_ORDER_ACQ_REL);
}

TEST_P(Contract, EveryReportedFeatureIsAMacro) {
  const std::set<std::string> outsideOpenClC{"cl_exp_defined_builtin_kernels",
                                             "cl_exp_tensor",
                                             "cl_ext_buffer_device_address",
                                             "cl_ext_cxx_for_opencl",
                                             "cl_ext_image_requirements_info",
                                             "cl_ext_immutable_memory_objects",
                                             "cl_intel_unified_shared_memory",
                                             "cl_khr_command_buffer",
                                             "cl_khr_command_buffer_multi_device",
                                             "cl_khr_command_buffer_mutable_dispatch",
                                             "cl_pocl_content_size",
                                             "cl_khr_create_command_queue",
                                             "cl_khr_expect_assume",
                                             "cl_khr_external_memory",
                                             "cl_khr_external_memory_opaque_fd",
                                             "cl_khr_external_semaphore",
                                             "cl_khr_external_semaphore_opaque_fd",
                                             "cl_khr_icd",
                                             "cl_khr_il_program",
                                             "cl_khr_priority_hints",
                                             "cl_khr_semaphore",
                                             "cl_khr_spirv_linkonce_odr",
                                             "cl_khr_spirv_no_integer_wrap_decoration",
                                             "cl_khr_spirv_queries",
                                             "cl_khr_throttle_hints"};
  std::string source;
  for (const auto &list :
       {device.getInfo<CL_DEVICE_EXTENSIONS_WITH_VERSION>(), device.getInfo<CL_DEVICE_OPENCL_C_FEATURES>()})
    for (const cl_name_version &feature : list)
      if (std::string name = feature.name; !outsideOpenClC.contains(name))
        source.append("#ifndef ").append(name).append("\n#error ").append(name).append("\n#endif\n");
  EXPECT_THAT(source, HasSubstr("__opencl_c_int64"));
  EXPECT_NO_THROW(build(source, "-cl-std=CL3.0"));
}

TEST_P(Contract, AQueryRefusesTooLittleRoomAndUnknownNames) {
  std::array<char, 2> name{'x', 'x'};
  EXPECT_EQ(clGetDeviceInfo(device(), CL_DEVICE_VERSION, name.size(), name.data(), nullptr), CL_INVALID_VALUE);
  EXPECT_THAT(name, testing::Each('x'));
  EXPECT_EQ(clGetDeviceInfo(device(), 0, 0, nullptr, nullptr), CL_INVALID_VALUE);
}

TEST_P(Contract, EveryDispatchSlotIsFilled) {
  const auto *table = *reinterpret_cast<const cl_icd_dispatch *const *>(device());
  using Slots = std::array<void *, sizeof(cl_icd_dispatch) / sizeof(void *)>;
  EXPECT_THAT(std::bit_cast<Slots>(*table), testing::Each(testing::NotNull()));
}

// The loader may not know the slot that OpenCL 3.1 added.
TEST_P(Contract, TheSuggestedLocalSizeIsTheOneThatALaunchGets) {
  constexpr size_t slotsOfVersion30 = 149;
  auto *slots = *reinterpret_cast<void *const *const *>(device());
  auto *suggest = reinterpret_cast<decltype(&clGetKernelSuggestedLocalWorkSizeKHR)>(slots[slotsOfVersion30]);
  cl::Kernel sizes = kernel("kernel void test(global int *x) { x[get_global_id(0)] = get_local_size(0); }");
  size_t global = 960, local = 0;
  EXPECT_EQ(suggest(queue(), sizes(), 1, nullptr, &global, &local), CL_INVALID_KERNEL_ARGS);
  cl::Buffer out = buffer(Ints(global));
  sizes.setArg(0, out);
  EXPECT_EQ(suggest(queue(), sizes(), 4, nullptr, &global, &local), CL_INVALID_WORK_DIMENSION);
  EXPECT_EQ(suggest(queue(), sizes(), 1, nullptr, nullptr, &local), CL_INVALID_GLOBAL_WORK_SIZE);
  ASSERT_EQ(suggest(queue(), sizes(), 1, nullptr, &global, &local), CL_SUCCESS);
  queue.enqueueNDRangeKernel(sizes, cl::NullRange, global,
                             offers("cl_khr_suggested_local_work_size") ? cl::NullRange : local);
  EXPECT_THAT(read(out), testing::Each(local));
}

TEST_P(Contract, AbsentFeaturesGiveTheirSpecifiedErrors) {
  if (device.getInfo<CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES>()) GTEST_SKIP() << "the device has them";
  EXPECT_EQ(device.getInfo<CL_DEVICE_MAX_ON_DEVICE_QUEUES>(), 0);
  EXPECT_EQ(clSetDefaultDeviceCommandQueue(context(), device(), queue()), CL_INVALID_OPERATION);
  EXPECT_CODE(CL_INVALID_QUEUE_PROPERTIES, cl::DeviceCommandQueue(context, device, cl::DeviceQueueProperties::None));
  ASSERT_FALSE(device.getInfo<CL_DEVICE_PIPE_SUPPORT>());
  EXPECT_CODE(CL_INVALID_OPERATION, cl::Pipe(context, 4, 4));
  EXPECT_EQ(clGetPipeInfo(buffer({0})(), CL_PIPE_PACKET_SIZE, 0, nullptr, nullptr), CL_INVALID_MEM_OBJECT);
  EXPECT_THAT(messages(), HasSubstr("pipes"));
}

TEST_P(Contract, ASecondLoaderTakesNothingFromTheFirst) {
  if (!extensions().clIcdSetPlatformDispatchDataKHR) GTEST_SKIP() << "this loader hides the functions";
  cl_platform_id platform = cl::Platform::getDefault()();
  EXPECT_EQ(extensions().clIcdGetFunctionAddressForPlatformKHR(platform, "clNothing"), nullptr);
  const auto *const *words = reinterpret_cast<const void *const *const *>(platform);
  // The second slot of the table, whose first has the tag of cl_khr_icd 2.0.
  EXPECT_EQ(extensions().clIcdGetFunctionAddressForPlatformKHR(platform, "clGetPlatformInfo"), words[0][1]);
  int first = 0, second = 0;
  extensions().clIcdSetPlatformDispatchDataKHR(platform, &first);
  const void *const data = static_cast<const void *>(words[1]);
  EXPECT_NE(data, nullptr);
  EXPECT_EQ(reinterpret_cast<const void *const *>(buffer({0})())[1], data);
  extensions().clIcdSetPlatformDispatchDataKHR(platform, &second);
  EXPECT_EQ(static_cast<const void *>(words[1]), data);
  EXPECT_EQ(extensions().clIcdGetFunctionAddressForPlatformKHR(platform, "clGetPlatformIDs"), words[0][0]);
}

TEST_P(Contract, ContextsCheckTheirPropertiesAndDropRepeatedDevices) {
  auto platform = reinterpret_cast<cl_context_properties>(device.getInfo<CL_DEVICE_PLATFORM>());
  std::vector<cl_context_properties> good{CL_CONTEXT_PLATFORM, platform, 0};
  cl::Context made({device, device}, good.data());
  EXPECT_EQ(made.getInfo<CL_CONTEXT_PROPERTIES>(), good);
  EXPECT_EQ(made.getInfo<CL_CONTEXT_NUM_DEVICES>(), 1);

  std::vector<cl_context_properties> twice{CL_CONTEXT_PLATFORM, platform, CL_CONTEXT_PLATFORM, platform, 0};
  EXPECT_CODE(CL_INVALID_PROPERTY, cl::Context(device, twice.data()));
  std::vector<cl_context_properties> unknown{0x7777, 1, 0};
  EXPECT_CODE(CL_INVALID_PROPERTY, cl::Context(device, unknown.data()));
  EXPECT_CODE(CL_DEVICE_NOT_FOUND, cl::Context(CL_DEVICE_TYPE_CUSTOM, good.data()));
}

TEST_P(Contract, NullReleasedWildAndWrongHandlesAreRefused) {
  cl_mem released = clCreateBuffer(context(), 0, 4, nullptr, nullptr);
  ASSERT_EQ(clReleaseMemObject(released), CL_SUCCESS);
  cl::Buffer later = buffer({1});
  int value = 0;
  for (cl_mem bad : {cl_mem{}, released, std::bit_cast<cl_mem>(uintptr_t{8}), reinterpret_cast<cl_mem>(queue())})
    EXPECT_EQ(clEnqueueReadBuffer(queue(), bad, CL_TRUE, 0, 4, &value, 0, nullptr, nullptr), CL_INVALID_MEM_OBJECT);
  EXPECT_THAT(messages(), HasSubstr("is not a valid memory object"));
  EXPECT_EQ(clReleaseMemObject(released), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clFinish(reinterpret_cast<cl_command_queue>(later())), CL_INVALID_COMMAND_QUEUE);
  EXPECT_EQ(read(later), Ints{1});
}

TEST_P(Contract, ReleasingTooOftenCannotFreeWhatIsInUse) {
  cl_context own = clCreateContext(nullptr, 1, &device(), nullptr, nullptr, nullptr);
  std::promise<void> destroyed;
  auto notify = [](cl_context, void *promise) { static_cast<std::promise<void> *>(promise)->set_value(); };
  ASSERT_EQ(clSetContextDestructorCallback(own, notify, &destroyed), CL_SUCCESS);
  {
    cl::Buffer user(clCreateBuffer(own, 0, 4, nullptr, nullptr));
    EXPECT_EQ(clReleaseContext(own), CL_SUCCESS);
    EXPECT_EQ(clReleaseContext(own), CL_INVALID_CONTEXT);
    EXPECT_EQ(user.getInfo<CL_MEM_CONTEXT>().getInfo<CL_CONTEXT_NUM_DEVICES>(), 1);
  }
  EXPECT_EQ(destroyed.get_future().wait_for(std::chrono::seconds(0)), std::future_status::ready);
}

TEST_P(Contract, ObjectsOfAnotherContextAreRefused) {
  cl::Context other(device);
  EXPECT_CODE(CL_INVALID_CONTEXT, read(cl::Buffer(other, 0, 4)));
  std::vector<cl::Event> foreign{cl::UserEvent(other)};
  EXPECT_CODE(CL_INVALID_CONTEXT, queue.enqueueMarkerWithWaitList(&foreign));
}

} // namespace
} // namespace weft::test
