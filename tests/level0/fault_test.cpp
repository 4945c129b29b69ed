// What goes wrong on the stand-in. Each test has a process of its own, since devices are found once.
#include "harness/command_buffer.h"
#include "harness/failures.h"
#include "harness/isolation.h"

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <level_zero/ze_api.h>

#include <thread>

namespace weft::test {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string store = "kernel void test(global int *x) { *x = 7; }";

void isolated(const std::string &logged, const std::function<void()> &body) { isolatedOn("level0", logged, body); }

void set(const std::string &name, uint32_t value) {
  setenv(("STAND_IN_" + name).c_str(), std::to_string(value).c_str(), 1);
}

void expectToWork(const cl::Device &chosen) {
  Device device(chosen);
  Ints x(1);
  device.run(device.build(store), 1, 1, x);
  EXPECT_EQ(x[0], 7);
}

void expectOnlyTheCpu() {
  ASSERT_EQ(allDevices().size(), 1);
  EXPECT_EQ(allDevices()[0].getInfo<CL_DEVICE_TYPE>(), CL_DEVICE_TYPE_CPU);
}

TEST(Absence, ALoaderThatTheSettingLeavesOutIsNotEvenOpened) {
  isolated("^weft: no GPU is looked for[^\n]*\n$", [] {
    setenv("WEFT_DEVICES", "cpu", 1);
    expectOnlyTheCpu();
    EXPECT_EQ(dlopen("libze_loader.so.1", RTLD_NOW | RTLD_NOLOAD), nullptr);
  });
}

TEST(Absence, WithoutTheSettingTheLoaderIsNotEvenOpened) {
  isolated("", [] {
    unsetenv("WEFT_DEVICES");
    ASSERT_FALSE(allDevices().empty());
    EXPECT_EQ(dlopen("libze_loader.so.1", RTLD_NOW | RTLD_NOLOAD), nullptr);
  });
}

TEST(Absence, NoDriverNoGpuAndAnOldGpuAreLogged) {
  isolated("no Level Zero device.*found no driver", [] {
    setenv("ZE_ENABLE_ALT_DRIVERS", "/dev/null", 1);
    expectOnlyTheCpu();
  });
  isolated("no Level Zero device.*no driver has a GPU", [] {
    set("GPUS", 0);
    expectOnlyTheCpu();
  });
  isolated("left out.*SPIR-V 1.2", [] {
    set("SPIRV_MINOR", 0);
    expectOnlyTheCpu();
  });
}

TEST(Limits, AGpuWithoutDoublesSaysSoAndStillWorks) {
  isolated("", [] {
    set("MODULE_FLAGS", ZE_DEVICE_MODULE_FLAG_FP16);
    Device gpu;
    EXPECT_THAT(gpu.device.getInfo<CL_DEVICE_EXTENSIONS>(),
                testing::AllOf(HasSubstr("fp16"), Not(HasSubstr("fp64")), Not(HasSubstr("int64"))));
    EXPECT_EQ(gpu.device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>(), 0);
    EXPECT_ANY_THROW(gpu.build("kernel void test(global double *x) { *x += 1; }"));
    expectToWork(gpu.device);
  });
}

TEST(Limits, SharedMemoryNeedsAtomicsOnIt) {
  isolated("^$", [] {
    set("HOST_ACCESS", ZE_MEMORY_ACCESS_CAP_FLAG_RW);
    EXPECT_EQ(allDevices()[0].getInfo<CL_DEVICE_SVM_CAPABILITIES>(), 0);
    expectToWork(allDevices()[0]);
  });
}

TEST(Limits, AKernelHasAGroupLimitOfItsOwn) {
  isolated("more than 64 work-items", [] {
    set("KERNEL_GROUP_SIZE", 64);
    Device gpu;
    cl::Program program = gpu.build("kernel void test(global int *x) { x[get_global_id(0)] = get_local_size(0); }");
    EXPECT_EQ(cl::Kernel(program, "test").getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(gpu.device), 64);
    Ints sizes(1024);
    gpu.run(program, sizes.size(), cl::NullRange, sizes);
    EXPECT_EQ(sizes, Ints(1024, 64));
    EXPECT_CODE(CL_INVALID_WORK_GROUP_SIZE, gpu.run(program, sizes.size(), 128, sizes));
  });
}

TEST(Modules, NativeBinariesAreKeptForOneDriverAndTheCompilersWordsReachTheLog) {
  isolated("^$", [] { expectToWork(allDevices()[0]); });
  isolated("^$", [] {
    set("COMPILER_FAILS", 1);
    expectToWork(allDevices()[0]);
  });
  isolated("the GPU's compiler failed", [] {
    set("COMPILER_FAILS", 1);
    set("DRIVER_VERSION", 2);
    Device gpu;
    cl::Program program = gpu.build(store);
    EXPECT_CODE(CL_OUT_OF_RESOURCES, gpu.run(program, 1, 1, Ints(1)));
    EXPECT_THAT(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(gpu.device), HasSubstr("told to fail"));
  });
}

TEST(Faults, ALostGpuFailsItsEventsAndTheCpuGoesOn) {
  isolated("the GPU is lost", [] {
    Device gpu;
    cl::Buffer buffer(gpu.context, 0, 4);
    cl::KernelFunctor<cl::Buffer> kernel(gpu.build(store), "test");
    kernel({gpu.queue, 1}, buffer).wait();
    set("FAIL_ALL", ZE_RESULT_ERROR_DEVICE_LOST);
    cl::Event lost = kernel({gpu.queue, 1}, buffer);
    EXPECT_NE(codeOf([&] { lost.wait(); }), CL_SUCCESS);
    EXPECT_EQ(lost.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>(), CL_OUT_OF_RESOURCES);
    expectToWork(allDevices().back());
  });
}

TEST(Faults, AnyCallMayFailWithoutHarmToLaterCommands) {
  for (std::string function :
       {"zeMemAllocDevice", "zeModuleCreate", "zeKernelCreate", "zeKernelSetArgumentValue", "zeKernelSetGroupSize",
        "zeCommandListCreateImmediate", "zeCommandListAppendMemoryCopy", "zeCommandListAppendLaunchKernel",
        "zeCommandListAppendBarrier", "zeEventPoolCreate", "zeEventCreate"})
    isolated("cannot .*the GPU is out of memory", [&] {
      set("FAIL_" + function, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
      EXPECT_NE(codeOf([] { expectToWork(allDevices()[0]); }), CL_SUCCESS) << function;
      set("FAIL_" + function, ZE_RESULT_SUCCESS);
      expectToWork(allDevices()[0]);
    });
}

TEST(Faults, TheQueueReportsAFailedLaunch) {
  isolated("", [] {
    expectFailuresToBeReported(allDevices()[0], "the GPU is out of memory", [](const Device &gpu) {
      cl::KernelFunctor<cl::Buffer> kernel(gpu.build(store), "test");
      auto enqueue = [kernel, buffer = cl::Buffer(gpu.context, 0, 4)](cl::CommandQueue queue) mutable {
        set("FAIL_zeCommandListAppendLaunchKernel", ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
        return kernel({queue, 1}, buffer);
      };
      return Sabotage{enqueue, [] { set("FAIL_zeCommandListAppendLaunchKernel", ZE_RESULT_SUCCESS); }};
    });
  });
}

TEST(Graphs, ACommandBufferIsRecordedOnce) {
  isolated("^$", [] {
    Device gpu;
    cl::Buffer buffer(gpu.context, 0, 8);
    cl::Kernel kernel(gpu.build(store), "test");
    kernel.setArg(0, buffer);
    CommandBuffer commands({gpu.queue});
    commands.fill(buffer, 3, 0, 8);
    commands.launch(kernel, 1);
    commands.finalize();
    set("FAIL_zeCommandListAppendLaunchKernel", ZE_RESULT_ERROR_UNKNOWN);
    commands.enqueue();
    Ints x(2);
    gpu.queue.enqueueReadBuffer(buffer, CL_TRUE, 0, 8, x.data());
    EXPECT_EQ(x, (Ints{7, 3}));
  });
}

TEST(Faults, OnlyAFilterOnAGpuWithImagesNeedsATexture) {
  for (uint32_t side : {0, 16})
    isolated(side ? "cannot create a texture" : "^$", [&] {
      set("IMAGE_SIDE", side);
      set("FAIL_zeImageCreate", ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
      auto sample = [](cl_filter_mode filter) {
        Device gpu;
        std::vector<float> x{2, 4};
        gpu.run(gpu.build("kernel void test(read_only image2d_t image, sampler_t sampler, global float *x) {"
                          "  *x = read_imagef(image, sampler, (float2)(1, 0.5f)).x; }"),
                1, 1, cl::Image2D(gpu.context, CL_MEM_COPY_HOST_PTR, {CL_R, CL_FLOAT}, 2, 1, 0, x.data()),
                cl::Sampler(gpu.context, false, CL_ADDRESS_CLAMP_TO_EDGE, filter), x);
        return x[0];
      };
      EXPECT_EQ(sample(CL_FILTER_NEAREST), 4);
      EXPECT_EQ(codeOf([&] { sample(CL_FILTER_LINEAR); }) == CL_SUCCESS, side == 0);
      set("FAIL_zeImageCreate", ZE_RESULT_SUCCESS);
      EXPECT_EQ(sample(CL_FILTER_LINEAR), 3);
    });
}

TEST(Guest, ReleasedBuffersGiveBackTheirMemory) {
  isolated("^$", [] {
    expectToWork(allDevices()[0]);
    auto *count = reinterpret_cast<size_t (*)()>(
        dlsym(dlopen(std::getenv("ZE_ENABLE_ALT_DRIVERS"), RTLD_NOW), "standInAllocations"));
    for (int tries = 0; tries < 1000 && count() > 0; ++tries)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    EXPECT_EQ(count(), 0);
  });
}

// Otherwise its silence in the other tests would mean nothing.
TEST(Validation, TheLoadersLayerIsOn) {
  isolated("^$", [] {
    allDevices();
    auto *get = reinterpret_cast<decltype(&zeDeviceGet)>(dlsym(dlopen("libze_loader.so.1", RTLD_NOW), "zeDeviceGet"));
    uint32_t count = 0;
    EXPECT_EQ(get(nullptr, &count, nullptr), ZE_RESULT_ERROR_INVALID_NULL_HANDLE);
  });
}

} // namespace
} // namespace weft::test
