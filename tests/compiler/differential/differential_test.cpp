// Random kernels must give the same bits at every width, in each tier and on every target as they do without Weft.
// WEFT_TEST_SEEDS=FIRST-LAST, or one number, chooses the seeds when this program is run directly.
// WEFT_TEST_SEEDS=+COUNT takes that many fresh ones, from a random start; each test is named after its seed.
#include "generator.h"
#include "harness/device.h"
#include "harness/scratch_folder.h"
#include "reference.h"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <sstream>

namespace weft::test {
namespace {

constexpr unsigned defaultSeeds = 24;
constexpr unsigned secondsForOneRun = 120;

struct Configuration {
  const char *width;
  const char *target;
  const char *tier = "";
  const char *variant = "";
};

/// For a driver other than the CPU's, there is only one.
std::vector<Configuration> configurations(unsigned seed) {
  if (getenv("WEFT_TEST_DRIVER")) return {{"", ""}};
  std::vector<Configuration> all{{"1", ""}, {"", ""}, {"", "", "2"}};
  // Each kernel takes two of the strategies that the cost model may pass over.
  constexpr std::array variants{"serial",     "other-axis",   "larger-tile",  "lanes",         "serial",
                                "other-axis", "smaller-tile", "interchanged", "other-barriers"};
  for (unsigned index : {seed * 2, seed * 2 + 1}) all.push_back({"", "", "", variants[index % variants.size()]});
#ifdef __x86_64__
  if (__builtin_cpu_supports("x86-64-v3")) all.push_back({"", "x86-64-v3"});
  if (__builtin_cpu_supports("x86-64-v2")) all.push_back({"", "x86-64-v2"});
#else
  all.push_back({"", "cortex-a53"});
#endif
  return all;
}

/// Vulkan and Level Zero do not promise that a work-item runs on while another one spins.
bool mayWait() {
  const char *driver = getenv("WEFT_TEST_DRIVER");
  return !driver || (driver != std::string_view("vulkan") && driver != std::string_view("level0"));
}

void runThroughApi(Case &test) {
  Device device;
  cl::Program program = device.build(test.source, test.standard + " -w -cl-fp32-correctly-rounded-divide-sqrt");
  cl::Kernel kernel(program, "test");
  std::vector<cl::Buffer> buffers;
  for (auto &[name, bytes] : test.buffers) {
    buffers.emplace_back(device.context, CL_MEM_COPY_HOST_PTR, bytes.size(), bytes.data());
    kernel.setArg(buffers.size() - 1, buffers.back());
  }
  kernel.setArg(buffers.size(), test.count);

  const Range &range = test.range;
  auto sizes = [&](const std::array<size_t, 3> &size) {
    return std::array{cl::NDRange(size[0]), cl::NDRange(size[0], size[1]),
                      cl::NDRange(size[0], size[1], size[2])}[range.dimensions - 1];
  };
  device.queue.enqueueNDRangeKernel(kernel, sizes(range.offset), sizes(range.global),
                                    range.leavesLocalSizeOpen ? cl::NullRange : sizes(range.local));
  for (size_t index = 0; index < buffers.size(); ++index) {
    std::string &bytes = test.buffers[index].bytes;
    device.queue.enqueueReadBuffer(buffers[index], CL_TRUE, 0, bytes.size(), bytes.data());
  }
  // Falling back would give the right bits without trying the vectoriser.
  std::string log = program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device.device);
  if (log.find("runs at width 1") != log.find("runs at width 1: it was built with -g")) throw std::runtime_error(log);
}

class RandomKernel : public testing::TestWithParam<unsigned> {
protected:
  using Results = std::optional<std::vector<Buffer>>;

  void TearDown() override {
    if (!HasFailure()) return;
    const Range &range = test.range;
    fmt::print("Seed {}: {}, count {}, {} dimensions, offset {}, global size {}, local size {}{}\n{}", GetParam(),
               test.standard, test.count, range.dimensions, fmt::join(range.offset, " "), fmt::join(range.global, " "),
               fmt::join(range.local, " "), range.leavesLocalSizeOpen ? " (passed as null)" : "", test.source);
  }

  /// The buffers after `run`, which gets a process of its own: it may crash or hang, and settings are read only once.
  Results resultsOf(const std::function<void()> &run) {
    std::filesystem::path file = folder.path() / "results";
    std::fflush(nullptr);
    pid_t child = fork();
    if (child == 0) _exit(runAndSave(run, file));
    int status = -1;
    waitpid(child, &status, 0);
    if (status != 0) {
      ADD_FAILURE() << (WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "The run failed");
      return std::nullopt;
    }
    std::vector<Buffer> buffers = test.buffers;
    std::ifstream saved(file, std::ios::binary);
    for (auto &[name, bytes] : buffers) saved.read(bytes.data(), bytes.size());
    return buffers;
  }

  Case test = generateCase(GetParam(), mayWait());
  ScratchFolder folder;

private:
  int runAndSave(const std::function<void()> &run, const std::filesystem::path &file) {
    alarm(secondsForOneRun);
    try {
      run();
    } catch (const cl::Error &error) {
      fmt::print(stderr, "{} gave error {}\n", error.what(), error.err());
      return EXIT_FAILURE;
    } catch (const std::exception &error) {
      fmt::print(stderr, "{}\n", error.what());
      return EXIT_FAILURE;
    }
    std::ofstream saved(file, std::ios::binary);
    for (const Buffer &buffer : test.buffers) saved << buffer.bytes;
    return saved.flush() ? EXIT_SUCCESS : EXIT_FAILURE;
  }
};

void expectSame(const std::vector<Buffer> &actual, const std::vector<Buffer> &expected) {
  for (size_t index = 0; index < expected.size(); ++index) {
    const auto &[name, bytes] = expected[index];
    auto [wanted, found] = std::ranges::mismatch(bytes, actual[index].bytes);
    if (wanted != bytes.end())
      ADD_FAILURE() << fmt::format("Byte {} of {} is {:#04x}, not {:#04x}", wanted - bytes.begin(), name,
                                   static_cast<uint8_t>(*found), static_cast<uint8_t>(*wanted));
  }
}

TEST_P(RandomKernel, GivesTheSameBitsEverywhere) {
  // Which operations are fused is Weft's choice. Then the run at width 1 sets what is expected.
  Results expected;
  if (!test.contracts) {
    SCOPED_TRACE("the reference");
    expected = resultsOf([&] { runReference(test, folder.path()); });
    if (!expected) return;
  }
  for (Configuration configuration : configurations(GetParam())) {
    // A target without FMA instructions cannot be expected to fuse.
    if (test.contracts && *configuration.target) continue;
    SCOPED_TRACE(fmt::format("WEFT_CPU_WIDTH={} WEFT_CPU_TARGET={} WEFT_CPU_TIER={} WEFT_CPU_VARIANT={}",
                             configuration.width, configuration.target, configuration.tier, configuration.variant));
    Results actual = resultsOf([&] {
      setenv("WEFT_CPU_WIDTH", configuration.width, 1);
      setenv("WEFT_CPU_TARGET", configuration.target, 1);
      setenv("WEFT_CPU_TIER", configuration.tier, 1);
      setenv("WEFT_CPU_VARIANT", configuration.variant, 1);
      runThroughApi(test);
    });
    if (actual && expected) expectSame(*actual, *expected);
    if (!expected) expected = actual;
  }
}

auto seeds() {
  const char *chosen = getenv("WEFT_TEST_SEEDS");
  if (!chosen) return testing::Range(0U, defaultSeeds);
  unsigned first = 0, last = 0;
  char dash = 0;
  std::istringstream(chosen) >> first >> dash >> last;
  if (*chosen == '+') {
    unsigned start = std::random_device()() / 2;
    return testing::Range(start, start + first);
  }
  return testing::Range(first, std::max(first, last) + 1);
}

INSTANTIATE_TEST_SUITE_P(Seed, RandomKernel, seeds(), testing::PrintToStringParamName());

} // namespace
} // namespace weft::test
