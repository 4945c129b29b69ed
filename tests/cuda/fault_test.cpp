// What goes wrong on the stand-in.
#include "cuda/isolated.h"
#include "harness/command_buffer.h"
#include "harness/failures.h"

#include <thread>

namespace weft::test {
namespace {

void expectOnlyTheCpu() {
  ASSERT_EQ(allDevices().size(), 1);
  EXPECT_EQ(allDevices()[0].getInfo<CL_DEVICE_TYPE>(), CL_DEVICE_TYPE_CPU);
  expectToWork(allDevices()[0]);
}

TEST(Discovery, ByDefaultTheGpusFollowTheCpu) {
  isolated("", [] {
    unsetenv("WEFT_DEVICES");
    ASSERT_GE(allDevices().size(), 2);
    EXPECT_EQ(allDevices()[0].getInfo<CL_DEVICE_TYPE>(), CL_DEVICE_TYPE_CPU);
    EXPECT_EQ(allDevices()[1].getInfo<CL_DEVICE_VENDOR>(), "NVIDIA Corporation");
  });
}

TEST(Absence, ADriverThatTheSettingLeavesOutIsNotEvenOpened) {
  isolated("^weft: no GPU is looked for[^\n]*\n$", [] {
    setenv("WEFT_DEVICES", "cpu", 1);
    expectOnlyTheCpu();
    EXPECT_EQ(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), nullptr);
  });
}

TEST(Absence, NoGpuIsLogged) {
  isolated("no CUDA device.*CUDA_ERROR_NO_DEVICE", [] {
    setenv("STAND_IN_GPUS", "0", 1);
    expectOnlyTheCpu();
  });
}

TEST(Absence, AnOldDriverOrGpuIsLogged) {
  isolated("left out.*a driver for CUDA 11.8", [] {
    setenv("STAND_IN_DRIVER_VERSION", "11080", 1);
    expectOnlyTheCpu();
  });
  isolated("left out.*compute capability 6.1", [] {
    setenv("STAND_IN_CAPABILITY", "61", 1);
    expectOnlyTheCpu();
  });
}

TEST(Versions, EachDriverGetsPtxThatItReadsEvenForAGpuThatItPredates) {
  for (const char *version : {"12000", "12060", "12070", "12080", "14000"})
    isolated("^$", [&] {
      setenv("STAND_IN_DRIVER_VERSION", version, 1);
      setenv("STAND_IN_CAPABILITY", "100", 1);
      expectToWork(allDevices().at(1));
    });
}

TEST(Faults, AFullGpuRefusesABufferUntilThereIsRoom) {
  isolated("CUDA_ERROR_OUT_OF_MEMORY", [] {
    Device gpu;
    cl::Buffer buffer(gpu.context, 0, 4);
    inject("cuMemAllocFromPoolAsync", Result::OutOfMemory);
    EXPECT_EQ(codeOf([&] { gpu.queue.enqueueFillBuffer(buffer, 5, 0, 4); }), CL_MEM_OBJECT_ALLOCATION_FAILURE);
    inject("cuMemAllocFromPoolAsync", Result::Success);
    int value = 0;
    gpu.queue.enqueueFillBuffer(buffer, 5, 0, 4);
    gpu.queue.enqueueReadBuffer(buffer, CL_TRUE, 0, 4, &value);
    EXPECT_EQ(value, 5);
  });
}

TEST(Faults, AFaultingKernelFailsItsDeviceAndNoOther) {
  isolated("CUDA_ERROR_ILLEGAL_ADDRESS", [] {
    Device gpu;
    cl::Buffer buffer(gpu.context, 0, 4);
    cl::KernelFunctor<cl::Buffer, cl_long> kernel(gpu.build(storeSource), "test");
    cl::Event faulting = kernel({gpu.queue, 1}, buffer, 1 << 30);
    EXPECT_NE(codeOf([&] { faulting.wait(); }), CL_SUCCESS);
    EXPECT_EQ(faulting.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>(), CL_OUT_OF_RESOURCES);

    int value = 0;
    EXPECT_NE(codeOf([&] { kernel({gpu.queue, 1}, buffer, 0).wait(); }), CL_SUCCESS);
    EXPECT_NE(codeOf([&] { gpu.queue.enqueueReadBuffer(buffer, CL_TRUE, 0, 4, &value); }), CL_SUCCESS);
    expectToWork(allDevices().at(1));
    expectToWork(allDevices().at(2));
  });
}

TEST(Faults, AnyCallMayFailWithoutHarmToLaterCommands) {
  for (const char *function :
       {"cuDevicePrimaryCtxRetain", "cuStreamCreate", "cuModuleLoadDataEx", "cuModuleGetFunction", "cuFuncSetAttribute",
        "cuMemPoolCreate", "cuMemHostAlloc", "cuMemcpyAsync", "cuEventCreate", "cuEventRecord", "cuEventQuery",
        "cuLaunchKernel", "cuStreamSynchronize"})
    isolated("cannot .*CUDA_ERROR_OUT_OF_MEMORY", [&] {
      inject(function, Result::OutOfMemory);
      EXPECT_NE(codeOf([] { expectToWork(allDevices()[0]); }), CL_SUCCESS) << function;
      inject(function, Result::Success);
      expectToWork(allDevices()[0]);
    });
}

TEST(Faults, TheQueueReportsAFailedLaunch) {
  isolated("", [] {
    expectFailuresToBeReported(allDevices()[0], "cannot launch a kernel", [](const Device &gpu) {
      cl::KernelFunctor<cl::Buffer, cl_long> kernel(gpu.build(storeSource), "test");
      auto enqueue = [kernel, buffer = cl::Buffer(gpu.context, 0, 4)](cl::CommandQueue queue) mutable {
        inject("cuLaunchKernel", Result::OutOfMemory);
        return kernel({queue, 1}, buffer, 0);
      };
      return Sabotage{enqueue, [] { inject("cuLaunchKernel", Result::Success); }};
    });
  });
}

TEST(Faults, TheQueueReportsAFailedMoveOfABufferAndLosesNoByte) {
  isolated("clFinish: .*cannot .*CUDA_ERROR_OUT_OF_MEMORY", [] {
    Device gpu;
    int value = 5;
    cl::Buffer buffer(gpu.context, CL_MEM_COPY_HOST_PTR, sizeof value, &value);
    inject("cuMemcpyAsync", Result::OutOfMemory);
    gpu.queue.enqueueMigrateMemObjects({buffer}, 0);
    EXPECT_CODE(CL_OUT_OF_RESOURCES, gpu.queue.finish());
    inject("cuMemcpyAsync", Result::Success);
    value = 0;
    gpu.queue.enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof value, &value);
    EXPECT_EQ(value, 5);
  });
}

TEST(Faults, OnlyAGpuTakesInlinePtxAndBadTextIsNamed) {
  isolated("only NVIDIA's GPUs", [] {
    Device gpu, cpu(allDevices().at(2));
    const std::string source = R"(kernel void test(global int *x) { __asm__("no.such %0;" : "=r"(*x)); })";
    Ints x(1);
    cl::Program program = gpu.build(source);
    EXPECT_CODE(CL_OUT_OF_RESOURCES, gpu.run(program, 1, 1, x));
    EXPECT_THAT(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(gpu.device), testing::HasSubstr("ptxas"));

    EXPECT_CODE(CL_BUILD_PROGRAM_FAILURE, cl::Program(cpu.context, source).build());
    EXPECT_CODE(CL_INVALID_BUILD_OPTIONS, cl::Program(cpu.context, storeSource).build("-cl-nv-verbose"));
    cl::Program stored(cpu.context, {cpu.device}, program.getInfo<CL_PROGRAM_BINARIES>());
    stored.build();
    EXPECT_CODE(CL_OUT_OF_RESOURCES, cpu.run(stored, 1, 1, x));
  });
}

TEST(Graphs, AnUpdateNeedsNoNewInstanceAndAFailedPlanCanBeTriedAgain) {
  isolated("cannot launch a kernel", [] {
    Device gpu;
    cl::Buffer buffer(gpu.context, 0, 8);
    cl::Kernel kernel(gpu.build(storeSource), "test");
    kernel.setArg(0, buffer);
    kernel.setArg(1, cl_long{0});
    CommandBuffer commands({gpu.queue}, CL_COMMAND_BUFFER_MUTABLE_KHR);
    commands.fill(buffer, 0, 0, 8);
    cl_mutable_command_khr launch = commands.launch(kernel, 1).command;
    inject("cuLaunchKernel", Result::OutOfMemory);
    EXPECT_NE(codeOf([&] { commands.finalize(); }), CL_SUCCESS);
    inject("cuLaunchKernel", Result::Success);
    commands.finalize();

    inject("cuGraphInstantiateWithFlags", Result::OutOfMemory);
    commands.setArgument(launch, 1, cl_long{1});
    inject("cuLaunchKernel", Result::OutOfMemory);
    commands.enqueue();
    Ints x(2);
    gpu.queue.enqueueReadBuffer(buffer, CL_TRUE, 0, 8, x.data());
    EXPECT_EQ(x, (Ints{0, 7}));
  });
}

TEST(Guest, TheCallersContextStaysCurrent) {
  isolated("^$", [] {
    allDevices();
    cuda::ContextHandle own = nullptr, popped = nullptr;
    auto *pop = standIn<Result(cuda::ContextHandle *)>("cuCtxPopCurrent_v2");
    standIn<Result(cuda::ContextHandle *, int)>("cuDevicePrimaryCtxRetain")(&own, 1);
    standIn<Result(cuda::ContextHandle)>("cuCtxPushCurrent_v2")(own);
    expectToWork(allDevices()[0]);
    EXPECT_EQ(pop(&popped), Result::Success);
    EXPECT_EQ(popped, own);
    EXPECT_EQ(pop(&popped), Result::InvalidContext);
  });
}

TEST(Guest, ExitWaitsForTheGpuBeforeEvenTheNewestStaticVariableEnds) {
  isolated("^$", [] {
    static std::atomic<bool> isDone = false;
    Device gpu(allDevices()[0]);
    auto slowly = [](void *) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      isDone = true;
    };
    gpu.queue.enqueueNativeKernel(slowly, {nullptr, 0});
    gpu.queue.flush();
    std::atexit([] { std::_Exit(!isDone); });
    std::exit(1);
  });
}

TEST(Guest, ReleasedObjectsGiveBackAllThatTheyTook) {
  isolated("^$", [] {
    expectToWork(allDevices()[0]);
    // The device keeps its pool's stream, and one for transfers, with two staging buffers and their events.
    constexpr size_t kept = 2 + 2 * ((1 << 20) + 1);
    auto *count = standIn<size_t()>("standInResources");
    for (int tries = 0; tries < 1000 && count() > kept; ++tries)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    EXPECT_EQ(count(), kept);
  });
}

} // namespace
} // namespace weft::test
