// Applications and machines that are out of the ordinary.
#include "fresh_process.h"
#include "harness/float_controls.h"

#include <dlfcn.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>

#include <cfenv>
#include <clocale>
#include <csignal>
#include <fstream>
#include <thread>
#include <utility>

namespace weft::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

TEST(Host, MayHaveAnotherLlvm) {
  inChild([] {
    void *llvm = dlopen(OTHER_LLVM, RTLD_NOW | RTLD_GLOBAL);
    ASSERT_TRUE(llvm) << dlerror();
    auto createContext = reinterpret_cast<void *(*)()>(dlsym(llvm, "LLVMContextCreate"));
    EXPECT_TRUE(createContext());
    expectAKernelToRun(2);
    EXPECT_TRUE(createContext());
  });
}

TEST(Host, KeepsItsSignalHandlersAndMayIgnoreChildren) {
  inChild([] {
    std::signal(SIGCHLD, SIG_IGN);
    auto handlers = [] {
      std::vector<sighandler_t> all;
      for (int number = 1; number < 32; ++number)
        if (struct sigaction action{}; sigaction(number, nullptr, &action) == 0) all.push_back(action.sa_handler);
      return all;
    };
    auto before = handlers();
    expectAKernelToRun(3);
    EXPECT_EQ(handlers(), before);
  });
}

TEST(Host, MayCloseEveryDescriptor) {
  inChild([] {
    Device device;
    cl::Program earlier = device.build(adding(4));
    expectAdds(device, earlier, 4);
    closefrom(0);
    expectAKernelToRun(5);
    expectAdds(device, earlier, 4);
  });
}

TEST(Host, MayCallWith64KiBOfStack) {
  inChild([] {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 64 << 10);
    pthread_t thread;
    auto body = [](void *) -> void * {
      expectAKernelToRun(6);
      EXPECT_THAT(refusalOf("nonsense"), HasSubstr("error"));
      return nullptr;
    };
    ASSERT_EQ(pthread_create(&thread, &attributes, body, nullptr), 0);
    pthread_join(thread, nullptr);
  });
}

/// Runs the kernel often enough that the calling thread does so itself.
std::string printedBy(const Device &device, const std::string &statement) {
  cl::Program program = device.build("kernel void test() { " + statement + " }");
  testing::internal::CaptureStdout();
  for (int round = 0; round < 3; ++round) device.run(program, 1, 1);
  return testing::internal::GetCapturedStdout();
}

TEST(Host, MayFlushToZeroRoundUpAndTrap) {
  inChild([] {
    std::fesetround(FE_UPWARD);
    setFloatControls(floatControls() | flushesToZero);
    feenableexcept(FE_ALL_EXCEPT);
    const unsigned controls = floatControls();
    // Most Arm cores cannot trap.
    const int traps = fegetexcept();
    Device device;
    cl::Program program = device.build(R"(kernel void test(global float4 *x) {
      float4 v = x[get_global_id(0)];
      x[get_global_id(0)] = (float4)(v.x * 0.5f, v.y + 0x1p-30f, 1 / v.z, isnan(sqrt(v.w)));
    })");
    using Bits = std::array<uint32_t, 4>;
    for (size_t items : {1, 1, 1, 1 << 18, 1 << 18}) {
      std::vector values(items, std::bit_cast<Bits>(std::array{0x1p-126F, 1.F, 0.F, -1.F}));
      device.run(program, items, cl::NullRange, values);
      EXPECT_EQ(values, std::vector(items, Bits{0x00400000, 0x3f800000, 0x7f800000, 0x3f800000}));
    }
    EXPECT_EQ(printedBy(device, R"(printf("%.1f ", 0.51f);)"), "0.5 0.5 0.5 ");

    cl::Image1D image(device.context, 0, cl::ImageFormat(CL_RGBA, CL_UNORM_INT8), 1);
    std::array<uint8_t, 4> pixel{};
    device.queue.enqueueFillImage(image, cl_float4{{0.001F, 0.201F, NAN, 2}}, {0, 0, 0}, {1, 1, 1});
    device.queue.enqueueReadImage(image, CL_TRUE, {0, 0, 0}, {1, 1, 1}, 0, 0, pixel.data());
    EXPECT_THAT(pixel, testing::ElementsAre(0, 51, 0, 255));
    EXPECT_EQ(floatControls(), controls);
    EXPECT_EQ(fegetexcept(), traps);
  });
}

TEST(Host, MayTrapWhileItLoadsTheLibraryFromAnyDepth) {
  ScratchFolder folder;
  fs::path library = folder.path() / "libweft.so";
  fs::copy_file(WEFT_LIBRARY, library);
  for (int depth = 0; depth < 12; ++depth) {
    inChild([&] {
      feenableexcept(FE_ALL_EXCEPT);
      EXPECT_TRUE(dlopen(library.c_str(), RTLD_NOW)) << dlerror();
    });
    fs::path deeper = library.parent_path() / "lib/libweft.so";
    fs::create_directory(deeper.parent_path());
    fs::rename(std::exchange(library, deeper), deeper);
  }
}

TEST(Host, IsNotTrappedLaterForWhatHappenedInACall) {
  const bool canTrap = feenableexcept(FE_DIVBYZERO) != -1;
  fedisableexcept(FE_DIVBYZERO);
  if (!canTrap) GTEST_SKIP() << "like most of Arm's, this processor has no floating-point traps";
  inChild([] {
    auto divide = [](const char *, const void *, size_t, void *third) { *static_cast<long double *>(third) /= 3; };
    long double third = 1;
    cl::Context context(cl::Device::getDefault(), nullptr, divide, &third);
    feenableexcept(FE_ALL_EXCEPT);
    std::feclearexcept(FE_ALL_EXCEPT);
    EXPECT_CODE(CL_INVALID_BUFFER_SIZE, cl::Buffer(context, 0, 0));
    EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
    EXPECT_EQ(third, 1.L / 3);
  });
}

TEST(Host, MayWriteNumbersWithACommaAndGroupThem) {
  ScratchFolder folder;
  ASSERT_TRUE(folder.run("localedef -i de_DE -f ISO-8859-1 ./de_DE")) << folder.output();
  inChild([&] {
    setenv("LOCPATH", folder.path().c_str(), 1);
    setenv("LC_ALL", "de_DE", 1);
    std::locale::global(std::locale(""));
    ASSERT_STREQ(std::localeconv()->decimal_point, ",");
    EXPECT_EQ(printedBy(Device(), R"(printf("%.2f %d;", 1.25f, 12345);)"), "1.25 12345;1.25 12345;1.25 12345;");
  });
}

TEST(Host, NeedsNoHome) {
  inChild([] {
    for (const char *name : {"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "PATH"}) unsetenv(name);
    expectAKernelToRun(7);
  });
}

/// Gives this process mounts of its own.
bool isolateMounts() {
  std::string user = "0 " + std::to_string(geteuid()) + " 1", group = "0 " + std::to_string(getegid()) + " 1";
  if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) return false;
  std::ofstream("/proc/self/setgroups") << "deny";
  std::ofstream("/proc/self/uid_map") << user;
  std::ofstream("/proc/self/gid_map") << group;
  return mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0;
}

class Mounts : public testing::Test {
protected:
  void SetUp() override {
    int status = -1;
    waitpid(startChild([] { _exit(!isolateMounts()); }), &status, 0);
    if (status != 0) GTEST_SKIP() << "user namespaces are not allowed";
  }

  static void mountEmpty(const fs::path &folder, unsigned long flags, const char *options = "") {
    ASSERT_TRUE(isolateMounts());
    ASSERT_EQ(mount("tmpfs", folder.c_str(), "tmpfs", flags, options), 0);
  }
};

TEST_F(Mounts, TheCacheMayBeReadOnlyFullOrNotExecutable) {
  for (auto [flags, options] : {std::pair<unsigned long, const char *>{MS_RDONLY, ""}, {0, "size=4k"}, {MS_NOEXEC, ""}})
    inChild([&] {
      mountEmpty(std::getenv("XDG_CACHE_HOME"), flags, options);
      Device device;
      for (const char *buildOptions : {"", "", "-g"}) expectAdds(device, device.build(adding(8), buildOptions), 8);
    });
}

TEST_F(Mounts, AQuotaOfOneProcessorGivesOneThread) {
  inChild([] {
    mountEmpty("/sys/fs/cgroup", 0);
    std::ofstream("/sys/fs/cgroup/cpu.max") << "50000 100000\n";
    EXPECT_EQ(cl::Device::getDefault().getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(), 1);
    expectAKernelToRun();
  });
}

TEST(Host, ThirtyTwoProcessesFillOneColdCache) {
  ScratchFolder cache;
  auto runAll = [&](int first) {
    setenv("XDG_CACHE_HOME", cache.path().c_str(), 1);
    for (int index = 0; index < 3; ++index) expectAKernelToRun((first + index) % 3);
  };
  std::array<pid_t, 32> children{};
  for (int index = 0; pid_t &child : children) child = startChild(std::bind_front(runAll, index++));
  std::ranges::for_each(children, awaitChild);
  inChild([&] {
    prctl(PR_SET_CHILD_SUBREAPER, 1); // A compiler would then be a child.
    runAll(0);
    EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1) << "a compiler had to be started";
  });
}

TEST(Host, OutlivesACompilerThatIsKilledInMidBuild) {
  inChild([] {
    prctl(PR_SET_CHILD_SUBREAPER, 1); // The compiler's supervisor is then a child.
    expectAKernelToRun(9);
    auto childOf = [](pid_t wanted) {
      for (const auto &process : fs::directory_iterator("/proc")) {
        pid_t id = 0, parent = 0;
        std::string name, state;
        if (std::ifstream(process.path() / "stat") >> id >> name >> state >> parent && parent == wanted && state != "Z")
          return id;
      }
      return -1;
    };
    pid_t compiler = childOf(childOf(getpid()));
    ASSERT_GT(compiler, 0);
    std::jthread killer([&] {
      for (std::string id, name, state; state != "R";)
        std::ifstream("/proc/" + std::to_string(compiler) + "/stat") >> id >> name >> state;
      kill(compiler, SIGKILL);
    });
    EXPECT_THAT(refusalOf(endlessSource()), HasSubstr("signal 9"));
    expectAKernelToRun(10);
  });
}

} // namespace
} // namespace weft::test
