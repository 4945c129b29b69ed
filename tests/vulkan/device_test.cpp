// What is particular to the Vulkan driver, on altered_driver.cpp. Each test has a process of its own, since devices are
// found once.
#include "harness/device.h"
#include "harness/failures.h"
#include "harness/isolation.h"

#include <gmock/gmock.h>

#include <dlfcn.h>
#include <filesystem>
#include <numeric>

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

void alter(const char *words) { setenv("ALTERED", words, 1); }

void isolated(const char *altered, const std::string &logged, const std::function<void()> &body) {
  isolatedOn("vulkan", logged, [&] { alter(altered), body(); });
}

void expectToWork(const cl::Device &chosen) {
  Device device(chosen);
  Ints x(1);
  device.run(device.build("kernel void test(global int *x) { *x = 7; }"), 1, 1, x);
  EXPECT_EQ(x[0], 7);
}

void expectOnlyTheCpu() {
  ASSERT_EQ(allDevices().size(), 1);
  EXPECT_EQ(allDevices()[0].getInfo<CL_DEVICE_TYPE>(), CL_DEVICE_TYPE_CPU);
}

TEST(VulkanAbsence, TheLogNamesWhatIsMissing) {
  isolated("no-int16", "left out.*lacks shaderInt16", expectOnlyTheCpu);
  isolated("", "no Vulkan device.*no driver is installed", [] {
    setenv("VK_ICD_FILENAMES", "/dev/null", 1);
    expectOnlyTheCpu();
  });
}

TEST(VulkanAbsence, ASoftwareDeviceAppearsOnlyWhenAskedFor) {
  isolated("", "", [] {
    unsetenv("WEFT_DEVICES");
    ASSERT_FALSE(allDevices().empty());
    for (const cl::Device &device : allDevices())
      EXPECT_THAT(device.getInfo<CL_DEVICE_NAME>(), Not(HasSubstr("llvmpipe")));
    if (!std::filesystem::exists("/dev/dri")) EXPECT_EQ(dlopen("libvulkan.so.1", RTLD_NOW | RTLD_NOLOAD), nullptr);
  });
}

TEST(VulkanAbsence, ADeviceOfAnotherDriverIsNotListedTwice) {
  std::string uuid;
  isolated("", "", [&] {
    // A child asks, so that this process has found no devices yet.
    FILE *listing =
        popen("WEFT_DEVICES=cpu clinfo --raw --prop CL_DEVICE_UUID_KHR", "r"); // NOLINT(bugprone-command-processor)
    std::array<char, 64> text{};
    ASSERT_EQ(fscanf(listing, "%*s %*s %63s", text.data()), 1);
    pclose(listing);
    std::string digits = text.data();
    std::erase(digits, '-');
    for (size_t at = 0; at < digits.size(); at += 2)
      uuid += std::to_string(std::stoi(digits.substr(at, 2), nullptr, 16)) + " ";
    setenv("ALTERED_UUID", uuid.c_str(), 1);
    expectOnlyTheCpu();
  });
}

TEST(VulkanLimits, AGpuWithOnlyFloatsHasAllTheirFunctions) {
  isolated("floats-only", "^$", [] {
    Device gpu;
    EXPECT_THAT(gpu.device.getInfo<CL_DEVICE_EXTENSIONS>(),
                AllOf(Not(HasSubstr("fp16")), Not(HasSubstr("fp64")), Not(HasSubstr("int64"))));
    std::vector<float> x{0x1p100F, 0.1F, 3};
    gpu.run(gpu.build(R"(kernel void test(global float *x) {
      x[0] = sin(x[0]), x[2] = fma(x[1], 10, -1);
      ushort bits;
      vstore_half(x[1], 0, (half *)&bits);
      x[1] = vload_half(0, (half *)&bits); })"),
            1, 1, x);
    EXPECT_THAT(x, ElementsAre(testing::FloatEq(std::sin(0x1p100F)), 0.0999755859375F, std::fma(0.1F, 10.F, -1.F)));
  });
}

TEST(VulkanLimits, MemoryThatIsSlowForTheHostIsStaged) {
  isolated("uncached", "^$", [] {
    Device gpu;
    Ints values(3'000'001), back(values.size());
    std::iota(values.begin(), values.end(), 0);
    const size_t bytes = values.size() * sizeof(int);
    cl::Buffer buffer(gpu.context, 0, bytes);
    gpu.queue.enqueueWriteBuffer(buffer, CL_FALSE, 0, bytes, values.data());
    gpu.queue.enqueueReadBuffer(buffer, CL_TRUE, 0, bytes, back.data());
    EXPECT_TRUE(back == values);
    // Two slices, each of 1,100 rows of 1,000 elements, with a gap after each row.
    gpu.queue.enqueueReadBufferRect(buffer, CL_TRUE, {4, 0, 0}, {0, 0, 0}, {4000, 1100, 2}, 4400, 0, 0, 0, back.data());
    for (int index = 0; index < 2'200'000; index += 499) ASSERT_EQ(back[index], 1 + index / 1000 * 1100 + index % 1000);
  });
}

TEST(VulkanLimits, AKernelThatCannotBeAShaderFailsItsBuildWithTheConstructAndTheLine) {
  isolated("", "private arrays of more than 131072 bytes", [] {
    Device gpu;
    for (auto [statements, message] :
         {std::pair{"volatile int a[40000];\n a[*x] = 1; *x = a[1];", "private arrays of more than 131072 bytes"},
          {"*x = __builtin_readcyclecounter();", "a call of 'llvm.readcyclecounter'"},
          {"*x = (((_BitInt(128))x[1] << 64) + x[2]) / x[3];", "'sdiv' of the type i128"}}) {
      const cl::Program program(gpu.context, std::string("kernel void fine(global int *x) { *x = 1; }\n"
                                                         "kernel void test(global int *x) {\n") +
                                                 statements + "\n}");
      EXPECT_CODE(CL_BUILD_PROGRAM_FAILURE, program.build());
      EXPECT_THAT(
          program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(gpu.device),
          AllOf(HasSubstr("kernel test"), HasSubstr(std::string(":3: a Vulkan shader cannot express ") + message)));
    }
    expectToWork(gpu.device);
  });
}

TEST(VulkanLimits, NvidiasDriverGetsOnlyThePrivateArraysThatItCanCompile) {
  isolated("nvidia", "private arrays of more than 8192 bytes", [] {
    const cl::Program program(Device().context,
                              "kernel void test(global int *x) { volatile int a[N]; a[*x] = 1; *x = a[1]; }");
    EXPECT_CODE(CL_SUCCESS, program.build("-DN=2048"));
    EXPECT_CODE(CL_BUILD_PROGRAM_FAILURE, program.build("-DN=2049"));
  });
}

TEST(VulkanFaults, FullMemoryFailsOneBuffer) {
  isolated("", "no room for", [] {
    Device gpu;
    expectToWork(gpu.device);
    alter("full");
    EXPECT_CODE(CL_MEM_OBJECT_ALLOCATION_FAILURE,
                gpu.queue.enqueueFillBuffer(cl::Buffer(gpu.context, 0, 1 << 29), 0, 0, 4));
    alter("");
    expectToWork(gpu.device);
  });
}

TEST(VulkanFaults, ALostGpuFailsItsEventsAndOtherDevicesGoOn) {
  for (const char *when : {"lost-at-submit", "lost-at-wait"})
    isolated("", "the GPU is lost", [&] {
      Device gpu;
      cl::Buffer buffer(gpu.context, 0, 4);
      alter(when);
      cl::Event filled;
      gpu.queue.enqueueFillBuffer(buffer, 0, 0, 4, nullptr, &filled);
      EXPECT_CODE(CL_OUT_OF_RESOURCES, gpu.queue.finish());
      EXPECT_LT(filled.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>(), 0);
      expectToWork(allDevices().back());
    });
}

} // namespace
} // namespace weft::test
