// What the driver asks of CUDA, as the stand-in counts it.
#include "cuda/isolated.h"
#include "harness/command_buffer.h"

#include <future>
#include <span>

namespace weft::test {
namespace {

size_t callsTo(const char *symbol) { return standIn<size_t(const char *)>("standInCalls")(symbol); }

size_t callsIn(const char *symbol, const std::function<void()> &action) {
  size_t before = callsTo(symbol);
  action();
  return callsTo(symbol) - before;
}

void expectBuffersToMoveOnlyWhenNeeded(size_t hops) {
  std::vector<cl::Device> devices = allDevices();
  cl::Context context(devices);
  cl::CommandQueue first(context, devices[0]), second(context, devices[1]);
  cl::Buffer data(context, 0, 4000), size(context, 0, 8);
  auto bytesToMove = [&, copied = standIn<size_t()>("standInCopiedBytes")](const cl::CommandQueue &queue) {
    size_t before = copied();
    queue.enqueueMigrateMemObjects({data}, 0);
    queue.finish();
    return copied() - before;
  };
  auto writeOnFirst = [&] {
    first.enqueueFillBuffer(data, 1, 0, 4000);
    first.enqueueFillBuffer(size, 0, 0, 8);
    first.enqueueFillBuffer(size, 100, 0, 4);
    first.finish();
  };
  EXPECT_EQ(bytesToMove(second), 0) << "undefined contents";
  writeOnFirst();
  EXPECT_EQ(bytesToMove(second), hops * 4000);
  EXPECT_EQ(bytesToMove(first) + bytesToMove(second), 0) << "both copies are valid";
  check(extensions().clSetContentSizeBufferPoCL(data(), size()));
  writeOnFirst();
  EXPECT_EQ(bytesToMove(second), 8 + hops * 100);
}

TEST(Traffic, TwoGpusCopyDirectlyIfTheyCan) {
  isolated("^$", [] { expectBuffersToMoveOnlyWhenNeeded(1); });
  for (const char *lack : {"STAND_IN_PEERS", "STAND_IN_POOLS"})
    isolated("^$", [&] {
      setenv(lack, "0", 1);
      expectBuffersToMoveOnlyWhenNeeded(2);
    });
  isolated("through the host.*cannot connect two GPUs", [] {
    inject("cuMemPoolSetAccess", Result::OutOfMemory);
    expectBuffersToMoveOnlyWhenNeeded(2);
  });
}

TEST(Traffic, NoAllocationWaitsForTheWholeGpu) {
  isolated("^$", [] {
    for (int round = 0; round < 3; ++round) expectToWork(allDevices()[0]);
    EXPECT_EQ(callsTo("cuMemAlloc_v2") + callsTo("cuMemFree_v2"), 0);
  });
}

/// The copies that CUDA is asked for, when 10 MiB go from a mapped buffer to another and back.
size_t copiesOfARoundTrip() {
  constexpr size_t count = 10 << 18, bytes = count * sizeof(int);
  Device gpu;
  cl::Buffer mapped(gpu.context, CL_MEM_ALLOC_HOST_PTR, 2 * bytes), resident(gpu.context, 0, bytes);
  auto *host = static_cast<int *>(gpu.queue.enqueueMapBuffer(mapped, CL_TRUE, CL_MAP_WRITE, 0, 2 * bytes));
  std::iota(host, host + count, 0);
  size_t copies = callsIn("cuMemcpyAsync", [&] {
    gpu.queue.enqueueWriteBuffer(resident, CL_FALSE, 0, bytes, host);
    gpu.queue.enqueueReadBuffer(resident, CL_TRUE, 0, bytes, host + count);
  });
  EXPECT_TRUE(std::ranges::equal(std::span(host + count, count), countFrom(0, count)));
  return copies;
}

TEST(Traffic, PinnedMemoryIsNotStaged) {
  isolated("^$", [] {
    EXPECT_EQ(copiesOfARoundTrip(), 2);
    EXPECT_EQ(callsTo("cuMemHostAlloc"), 1);
  });
}

TEST(Traffic, ABufferThatCannotBePinnedIsStaged) {
  isolated("will be staged", [] {
    Device gpu;
    int value = 5;
    inject("cuMemHostAlloc", Result::OutOfMemory);
    cl::Buffer buffer(gpu.context, CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR, sizeof value, &value);
    inject("cuMemHostAlloc", Result::Success);
    gpu.run(gpu.build("kernel void test(global int *x) { ++*x; }"), 1, 1, buffer);
    gpu.queue.enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof value, &value);
    EXPECT_EQ(value, 6);
  });
}

TEST(Traffic, TheGpuFillsCopiesAndMigratesSharedMemory) {
  isolated("^$", [] {
    Device gpu;
    auto *block = static_cast<int *>(clSVMAlloc(gpu.context(), 0, 400, 0));
    const void *middle = block + 50;
    const int pattern = 0x01020304;
    auto copyTo = [&](int *target, size_t bytes) {
      check(clEnqueueSVMMemcpy(gpu.queue(), CL_TRUE, target, block, bytes, 0, nullptr, nullptr));
    };
    EXPECT_EQ(
        callsIn("cuMemsetD32Async",
                [&] {
                  check(clEnqueueSVMMemFill(gpu.queue(), block, &pattern, sizeof pattern, 200, 0, nullptr, nullptr));
                  gpu.queue.finish();
                }),
        1);
    EXPECT_EQ(callsIn("cuMemcpyAsync", [&] { copyTo(block + 50, 200); }), 1);
    EXPECT_EQ(clEnqueueSVMMigrateMem(gpu.queue(), 1, &middle, nullptr, CL_MIGRATE_MEM_OBJECT_HOST, 0, nullptr, nullptr),
              CL_SUCCESS);
    Ints copy(100);
    copyTo(copy.data(), 400);
    EXPECT_THAT(copy, testing::Each(pattern));
    EXPECT_EQ(callsTo("cuMemPrefetchAsync"), 1);
  });
}

TEST(Traffic, CommandsThatNobodyObservesShareOneEvent) {
  isolated("^$", [] {
    Device gpu;
    cl::Buffer buffer(gpu.context, 0, 4);
    cl::Kernel kernel(gpu.build("kernel void test(global int *x) { ++*x; }"), "test");
    kernel.setArg(0, buffer);
    gpu.queue.enqueueFillBuffer(buffer, 0, 0, 4);
    gpu.queue.finish();
    size_t events = callsIn("cuEventRecord", [&] {
      // Until this ends, the queue's thread cannot catch up with the launches.
      std::promise<void> gate;
      std::future<void> opened = gate.get_future();
      auto *argument = &opened;
      gpu.queue.enqueueNativeKernel([](void *bytes) { (*static_cast<std::future<void> **>(bytes))->wait(); },
                                    {static_cast<void *>(&argument), sizeof(void *)});
      cl::Event observed;
      for (int launch = 0; launch < 100; ++launch)
        gpu.queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1, 1, nullptr, launch == 50 ? &observed : nullptr);
      gate.set_value();
      gpu.queue.finish();
    });
    EXPECT_EQ(events, 2);
    int value = 0;
    gpu.queue.enqueueReadBuffer(buffer, CL_TRUE, 0, 4, &value);
    EXPECT_EQ(value, 100);
  });
}

TEST(Traffic, AnAlignedImageGetsOneTextureForEachSampler) {
  isolated("^$", [] {
    Device gpu;
    cl::Program program = gpu.build("kernel void test(read_only image2d_t image, sampler_t sampler, global float *x) {"
                                    "  *x = read_imagef(image, sampler, (float2)(1, 0.5f)).x; }");
    for (size_t width : {7, 8}) {
      std::vector<float> texels{2, 4, 0, 0, 0, 0, 0, 0}, x(1);
      cl::Image2D image(gpu.context, CL_MEM_COPY_HOST_PTR, {CL_R, CL_FLOAT}, width, 1, 0, texels.data());
      for (cl_filter_mode filter : {CL_FILTER_LINEAR, CL_FILTER_NEAREST, CL_FILTER_LINEAR}) {
        gpu.run(program, 1, 1, image, cl::Sampler(gpu.context, false, CL_ADDRESS_CLAMP_TO_EDGE, filter), x);
        EXPECT_EQ(x[0], filter == CL_FILTER_LINEAR ? 3 : 4);
      }
      EXPECT_EQ(callsTo("cuTexObjectCreate"), width == 8 ? 2 : 0);
    }
  });
}

/// Filters between the first two of four slices, which have 16 bytes each.
struct Volume {
  Volume() { fill(0, 4, 2); }

  void fill(size_t first, size_t slices, float value) {
    gpu.queue.enqueueFillImage(image, cl_float4{{value}}, {0, 0, first}, {2, 2, slices});
  }

  /// With the bytes that were copied for it.
  std::pair<float, size_t> look() {
    auto *copied = standIn<size_t()>("standInCopiedBytes");
    const size_t before = copied();
    cl::KernelFunctor<cl::Image3D, cl::Buffer>(program, "look")({gpu.queue, 1}, image, result);
    gpu.queue.finish();
    const size_t bytes = copied() - before;
    return {seen(), bytes};
  }

  float seen() {
    float value = 0;
    gpu.queue.enqueueReadBuffer(result, CL_TRUE, 0, sizeof value, &value);
    return value;
  }

  Device gpu;
  cl::Image3D image{gpu.context, 0, {CL_R, CL_FLOAT}, 2, 2, 4};
  cl::Buffer result{gpu.context, 0, sizeof(float)};
  cl::Program program = gpu.build(R"(
    constant sampler_t linear = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    kernel void look(read_only image3d_t image, global float *x) { *x = read_imagef(image, linear, (float4)(0.5f, 0.5f, 1, 0)).x; }
    kernel void set(write_only image3d_t image) { write_imagef(image, (int4)0, (float4)8); })",
                                  "-cl-std=CL3.0 -cl-unsafe-math-optimizations");
};

TEST(Traffic, AVolumeIsCopiedOnlyWhereNoKernelWroteIt) {
  isolated("^$", [] {
    Volume volume;
    EXPECT_EQ(volume.look().first, 2);
    EXPECT_EQ(volume.look(), std::pair(2.0F, size_t{0}));
    cl::KernelFunctor<cl::Image3D>(volume.program, "set")({volume.gpu.queue, 1}, volume.image);
    EXPECT_EQ(volume.look(), std::pair(5.0F, size_t{0}));
    volume.fill(1, 1, 4);
    volume.gpu.queue.finish();
    EXPECT_EQ(volume.look(), std::pair(6.0F, size_t{16}));
    EXPECT_EQ(callsTo("cuSurfObjectCreate"), 1);
  });
}

TEST(Traffic, AVolumeFollowsGraphs) {
  isolated("^$", [] {
    Volume volume;
    CommandBuffer filling({volume.gpu.queue}), looking({volume.gpu.queue});
    const cl_float4 colour{{6}};
    const std::array<size_t, 3> origin{}, slice{2, 2, 1};
    filling.record(extensions().clCommandFillImageKHR, {}, volume.image(), &colour, origin.data(), slice.data());
    filling.finalize();
    EXPECT_EQ(volume.look().first, 2);
    cl::Kernel look(volume.program, "look");
    look.setArg(0, volume.image);
    look.setArg(1, volume.result);
    looking.launch(look, 1);
    looking.finalize();
    filling.enqueue();
    EXPECT_EQ(volume.look().first, 4);
    volume.fill(1, 1, 0);
    looking.enqueue();
    EXPECT_EQ(volume.seen(), 3);
  });
}

TEST(Traffic, AVolumeWithNoRoomForItsArrayIsFilteredByLoads) {
  isolated("without the texture units", [] {
    Volume volume;
    inject("cuArray3DCreate_v2", Result::OutOfMemory);
    EXPECT_EQ(volume.look().first, 2);
    EXPECT_EQ(callsTo("cuTexObjectCreate"), 0);
  });
}

TEST(Traffic, TheAssemblerGetsTheOptionsForIt) {
  isolated("^$", [] {
    Device gpu;
    Ints x(1);
    cl::Program program = gpu.build(storeSource, "-cl-nv-verbose -cl-nv-opt-level=1");
    gpu.run(program, 1, 1, x, cl_long{0});
    EXPECT_THAT(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(gpu.device), testing::HasSubstr("stand-in: level 1"));
  });
}

} // namespace
} // namespace weft::test
