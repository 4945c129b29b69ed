// Kernels run inside the application's process, and often on its threads.
#include "harness/device.h"
#include "harness/float_controls.h"
#include "harness/scratch_folder.h"

#include <gmock/gmock.h>
#include <sys/mman.h>

#include <fstream>
#include <sstream>
#include <thread>

namespace weft::test {
namespace {

std::string storing(int value) { return "kernel void test(global int *x) { *x = " + std::to_string(value) + "; }"; }

int resultOf(const Device &device, const cl::Program &program) {
  Ints result(1);
  device.run(program, 1, 1, result);
  return result[0];
}

bool isKernelMapped() {
  std::stringstream maps;
  maps << std::ifstream("/proc/self/maps").rdbuf();
  return maps.str().find("memfd:test") != std::string::npos;
}

TEST(Process, LargePrivateMemoryIsFreedOnceNoLaunchNeedsIt) {
  Device device;
  std::vector<cl_ulong> address(1);
  device.run(device.build("kernel void test(global ulong *x) { int all[1 << 24]; *x = (ulong)&all[1 << 23]; }"), 1, 1,
             address);
  auto isMapped = [&] {
    unsigned char residence = 0;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return mincore(reinterpret_cast<void *>(address[0] & ~cl_ulong{4095}), 1, &residence) == 0;
  };
  for (int attempt = 0; attempt < 3000 && isMapped(); ++attempt)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT_FALSE(isMapped());
}

TEST(Process, PrivateMemoryBeyondTheDevicesIsRefusedAtEnqueue) {
  Device device;
  cl::Kernel kernel(
      device.build("kernel void test(global int *x) { int all[1L << 40]; all[x[0]] = 1; x[0] = all[x[1]]; }"), "test");
  cl::Buffer buffer(device.context, CL_MEM_READ_WRITE, 8);
  kernel.setArg(0, buffer);
  EXPECT_CODE(CL_OUT_OF_RESOURCES, device.queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1));
}

TEST(Process, TwoLaunchesWhoseGroupsAllMeetGetTheThreadsInTurn) {
  Device device;
  cl::Kernel kernel(
      device.build("kernel void test(volatile global int *n) { atomic_inc(n); while (*n % get_num_groups(0)) {} }"),
      "test");
  size_t groups = device.device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>();
  for (int round = 0; round < 20; ++round) {
    std::array queues{device.queue, cl::CommandQueue(device.context, device.device)};
    std::array<cl::Buffer, 2> counters;
    int count = 0;
    for (size_t index : {0, 1}) {
      kernel.setArg(0, counters[index] = cl::Buffer(device.context, CL_MEM_COPY_HOST_PTR, sizeof count, &count));
      queues[index].enqueueNDRangeKernel(kernel, cl::NullRange, groups, 1);
    }
    for (size_t index : {1, 0}) {
      queues[index].enqueueReadBuffer(counters[index], CL_TRUE, 0, sizeof count, &count);
      EXPECT_EQ(count, groups);
    }
  }
}

TEST(Process, KernelsNeitherSeeNorChangeTheCallersFloatingPointControls) {
  Device device;
  cl::Program program = device.build("kernel void test(global float *x) { x[0] *= 0.5f; x[1] += x[2]; }");
  const unsigned flushAndRoundUp = floatControls() | flushesToZero | roundsUp;
  for (int round = 0; round < 10; ++round) {
    std::vector<float> values{0x1p-126F, 1, 0x1p-30F};
    unsigned before = floatControls();
    setFloatControls(flushAndRoundUp);
    device.run(program, 1, 1, values);
    unsigned after = floatControls();
    setFloatControls(before);
    EXPECT_EQ(after, flushAndRoundUp);
    EXPECT_THAT(values, testing::ElementsAre(0x1p-127F, 1, 0x1p-30F));
  }
}

TEST(Process, AThreadWithLittleStackCanWaitForAKernelWithLargeArrays) {
  auto body = [](void *result) -> void * {
    Device device;
    cl::Program program = device.build(R"(
      kernel void test(global int *x) {
        int large[500000];
        for (int i = 0; i < 500000; i++) large[i] = i + *x;
        *x = large[499999 - *x];
      })");
    *static_cast<int *>(result) = resultOf(device, program);
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 64 << 10);
  pthread_t thread;
  int result = 0;
  ASSERT_EQ(pthread_create(&thread, &attributes, body, &result), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  EXPECT_EQ(result, 499999);
}

TEST(Process, AnInterchangedLoopMayEndAtAnotherRoundForEachWorkItem) {
  setenv("WEFT_CPU_TIER", "2", 1);
  Device device;
  constexpr int items = 5000, count = 3 * items + 1234;
  Ints data = countFrom(0, count), sums(items), expected(items);
  for (int index = 0; index < count; ++index) expected[index % items] = expected[index % items] * 3 + index;
  device.run(device.build(R"(kernel void test(global int *x, global int *sums, int count) {
               int sum = 0;
               for (int i = get_global_id(0); i < count; i += get_global_size(0)) sum = sum * 3 + x[i]++;
               sums[get_global_id(0)] = sum;
             })"),
             {items}, cl::NullRange, data, sums, count);
  unsetenv("WEFT_CPU_TIER");
  EXPECT_EQ(sums, expected);
  EXPECT_EQ(data, countFrom(1, count));
}

TEST(Process, CodeIsUnloadedWithItsProgram) {
  Device device;
  {
    cl::Program program = device.build(storing(1));
    resultOf(device, program);
    EXPECT_TRUE(isKernelMapped());
  }
  EXPECT_FALSE(isKernelMapped());
}

TEST(Process, ADescriptorNumberThatComesAgainDoesNotBringOldCode) {
  Device device;
  std::vector<cl::Program> programs;
  for (int value = 0; value < 4; ++value) {
    EXPECT_EQ(resultOf(device, programs.emplace_back(device.build(storing(value)))), value);
    for (const auto &entry : std::filesystem::directory_iterator("/proc/self/fd"))
      if (std::filesystem::read_symlink(entry).string().starts_with("/memfd:test"))
        close(std::stoi(entry.path().filename()));
  }
  EXPECT_EQ(resultOf(device, programs.front()), 0);
}

TEST(Process, TheCodeFolderKeepsKernelsForProfilers) {
  Device device;
  ScratchFolder folder;
  setenv("WEFT_CPU_CODE_FOLDER", folder.path().c_str(), 1);
  EXPECT_EQ(resultOf(device, device.build(storing(8))), 8);
  unsetenv("WEFT_CPU_CODE_FOLDER");
  std::vector<std::filesystem::path> files(std::filesystem::directory_iterator(folder.path()), {});
  ASSERT_EQ(files.size(), 1);
  EXPECT_THAT(files[0].filename().string(), testing::MatchesRegex("test-[0-9a-f]+\\.so"));
}

TEST(Process, ABinaryCarriesItsMachineCode) {
  Device device;
  cl::Program original = device.build(storing(9));
  resultOf(device, original);
  cl::Program loaded(device.context, {device.device}, original.getInfo<CL_PROGRAM_BINARIES>());
  loaded.build();

  // Code that had to be generated again would land in this cache.
  ScratchFolder cache;
  std::string previous = getenv("XDG_CACHE_HOME");
  setenv("XDG_CACHE_HOME", cache.path().c_str(), 1);
  EXPECT_EQ(resultOf(device, loaded), 9);
  EXPECT_TRUE(std::filesystem::is_empty(cache.path()));
  resultOf(device, device.build(storing(10)));
  EXPECT_FALSE(std::filesystem::is_empty(cache.path()));
  setenv("XDG_CACHE_HOME", previous.c_str(), 1);
}

TEST(Process, AShortKernelThatTurnsOutLongStillGetsEveryThread) {
  Device device;
  cl_uint threads = device.device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>();
  // Each group waits until `needed` groups have started, which takes that many threads.
  cl::Program program = device.build(R"(
    kernel void test(global int *started, int needed) {
      if (get_local_id(0) == 0) atomic_inc(started);
      while (atomic_add(started, 0) < needed) {}
    })");
  for (cl_uint needed : {0U, 0U, 0U, threads}) {
    Ints started(1);
    device.run(program, threads, 1, started, needed);
    EXPECT_EQ(started[0], threads);
  }
}

TEST(Process, AKernelThatNeedsImpossibleMemoryFailsAndTheDeviceGoesOn) {
  Device device;
  cl::Program program = device.build(R"(
    kernel void test(global int *x) {
      char vast[1L << 46];
      vast[*x] = get_local_id(0);
      barrier(CLK_GLOBAL_MEM_FENCE);
      *x = vast[*x];
    })");
  Ints value(1);
  EXPECT_THROW(device.run(program, 64, 64, value), cl::Error);
  EXPECT_EQ(resultOf(device, device.build(storing(1))), 1);
}

std::vector<cl::Device> divide(cl::Device device, cl_device_partition_property scheme,
                               cl_device_partition_property value) {
  std::vector<cl::Device> parts;
  device.createSubDevices(std::array<cl_device_partition_property, 3>{scheme, value, 0}.data(), &parts);
  return parts;
}

TEST(Process, TheThreadsOfASubDeviceEndWithIt) {
  Device root;
  auto threads = [] { return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task")); };
  auto before = threads();
  for (int round = 0; round < 20; ++round) {
    cl::Device part = divide(root.device, CL_DEVICE_PARTITION_BY_COUNTS, 1).at(0);
    cl::Context context(part);
    // The pending command is the last owner, so the sub-device ends on one of its own threads.
    cl::CommandQueue(context, part).enqueueFillBuffer(cl::Buffer(context, 0, 1 << 20), 0, 0, 1 << 20);
    ASSERT_GT(threads(), before);
  }
  for (int look = 0; look < 5000 && threads() > before; ++look)
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  EXPECT_LE(threads(), before);
}

TEST(Process, TheSubDevicesOfAnAffinityDomainRunOnProcessorsOfTheirOwn) {
  Device root;
  if (!root.device.getInfo<CL_DEVICE_PARTITION_AFFINITY_DOMAIN>()) GTEST_SKIP() << "the machine has only one domain";
  cpu_set_t used{};
  for (const cl::Device &part :
       divide(root.device, CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE)) {
    cl::CommandQueue queue(cl::Context(part), part);
    cpu_set_t allowed{}, common{}, *result = &allowed;
    auto look = [](void *given) { sched_getaffinity(0, sizeof(cpu_set_t), *static_cast<cpu_set_t **>(given)); };
    queue.enqueueNativeKernel(look, {static_cast<void *>(&result), sizeof(void *)});
    queue.finish();
    CPU_AND(&common, &used, &allowed);
    EXPECT_GT(CPU_COUNT(&allowed), 0);
    EXPECT_EQ(CPU_COUNT(&common), 0);
    CPU_OR(&used, &used, &allowed);
  }
}

} // namespace
} // namespace weft::test
