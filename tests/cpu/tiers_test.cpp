// The times that launches take are made up here, so that nothing depends on the machine's speed.
#include "binary/compiler_client.h"
#include "devices/cpu/job.h"
#include "devices/cpu/tiers.h"
#include "devices/cpu/tuning.h"
#include "harness/scratch_folder.h"
#include "support/settings.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <thread>

namespace weft::cpu {
namespace {

CpuTarget hostTarget() {
  const std::string name = processor::targetName("");
  return {name, processor::vectorsOf(name).bytes / 4};
}

using testing::ElementsAre;
using testing::IsEmpty;

constexpr const char *sumOfQuotients = R"(kernel void test(global int *out, int count, int divisor, int bias) {
  int sum = bias;
  for (int i = 0; i < count; i++) sum += i / divisor;
  *out = sum;
})";

constexpr float oneSecond = 1e9;

struct Tiering : testing::Test {
  // What one test has measured must not be remembered in another.
  Tiering() { setenv("XDG_CACHE_HOME", cache.path().c_str(), 1); }
  ~Tiering() override { setenv("XDG_CACHE_HOME", usualCache.c_str(), 1); }

  void build(const std::string &source, const std::string &options = "") {
    setenv("WEFT_COMPILER", WEFT_BUILT_COMPILER, 0);
    Reply reply = askCompiler(CompileRequest{.source = source, .options = options});
    ASSERT_EQ(reply.outcome, Outcome::Success) << reply.log;
    tiers.reset();
    store.emplace(std::make_shared<Module>(reply.module), std::span<StoredCode>(), hostTarget());
    first = startAnew();
  }

  /// As a new process would. Returns the code of the first launch.
  const Code *startAnew() {
    tiers.emplace(*store, store->module().kernels[0], Specialization{}, std::span<std::byte>());
    return &tiers->choose(launchOf(0, 1));
  }

  /// Launches until the trial of `hot` is over, with `first` taking a second each time.
  void compare(const Code *hot, float nanoseconds) {
    hot->nanosecondsPerItem = nanoseconds;
    for (unsigned launch = 0; launch < 4 * tuning::trialLaunches; ++launch) {
      const Code *code = &tiers->choose(launchOf(10, 1));
      if (code == hot || code == first) report(*code, code == hot ? nanoseconds : oneSecond);
    }
  }

  void report(const Code &code, float nanoseconds) {
    // No two readings of a clock are the same.
    code.nanosecondsPerItem = nanoseconds * (1 + static_cast<float>(++launches % 7) / 1000);
  }

  driver::Launch launchOf(int count, int divisor) {
    // Each argument has a slot of 8 bytes.
    std::array<int64_t, 4> arguments{reinterpret_cast<int64_t>(&result), count, divisor, 100};
    return {.range = {.local = {1, 1, 1}}, .arguments = driver::ArgumentBlock(std::as_bytes(std::span(arguments)))};
  }

  const Code *run(int count, int divisor, float nanoseconds) {
    driver::Launch launch = launchOf(count, divisor);
    const Code &code = tiers->choose(launch);
    launch.code = &code;
    Workspace workspace;
    std::atomic<bool> hasFault = false;
    Job(launch).run(workspace, {0, 1}, hasFault);
    report(code, nanoseconds);
    return &code;
  }

  /// Launches with a new count each time, until other code runs or half a minute is over.
  const Code *heat(int divisor) {
    const Code *code = first;
    for (int attempt = 0; attempt < 3000 && code == first; ++attempt) {
      code = run(attempt % 7, divisor, oneSecond);
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    return code;
  }

  bool offers(Variant variant) const { return std::ranges::count(first->generated.runnersUp, variant); }

  const std::string usualCache{text(Setting::CacheHome)};
  test::ScratchFolder cache;
  std::optional<driver::CodeStore> store;
  std::optional<Tiers> tiers;
  const Code *first = nullptr;
  int result = 0, launches = 0;
};

TEST_F(Tiering, OnlyArgumentsThatShapeCodeAreFixedAndNoneUnderFastMath) {
  build(sumOfQuotients);
  EXPECT_THAT(first->generated.shapingArguments, ElementsAre(1, 2));
  constexpr const char *scale = "kernel void test(global float *x, int n, int d) { x[get_global_id(0) * n] /= n + d; }";
  build(scale);
  EXPECT_THAT(first->generated.shapingArguments, ElementsAre(1));
  build(scale, "-cl-fast-relaxed-math");
  EXPECT_THAT(first->generated.shapingArguments, IsEmpty());
  build("kernel void test(global float *x, int n, int d) { float sum = 0; for (int k = 0; k < n; k++) sum += x[k * n + "
        "get_global_id(0)]; x[get_global_id(0)] = sum; }",
        "-cl-fast-relaxed-math");
  EXPECT_THAT(first->generated.runnersUp, IsEmpty());
}

TEST_F(Tiering, HotCodeServesOnlyTheValuesThatItWasMadeFor) {
  build(sumOfQuotients);
  const Code *hot = heat(1);
  ASSERT_NE(hot, first);
  compare(hot, 1);
  EXPECT_EQ(run(10, 1, 1), hot);
  EXPECT_EQ(result, 145);
  EXPECT_EQ(run(10, 3, 1), first);
  EXPECT_EQ(result, 112);
  EXPECT_EQ(run(4, 1, 1), hot);
  EXPECT_EQ(result, 106);
}

TEST_F(Tiering, HotCodeThatIsSlowerIsGivenUp) {
  build(sumOfQuotients);
  const Code *hot = heat(1);
  ASSERT_NE(hot, first);
  compare(hot, 2 * oneSecond);
  for (int launch = 0; launch < 4; ++launch) EXPECT_NE(run(10, 1, 1), hot);
}

TEST_F(Tiering, TheNextProcessStartsWithTheCodeThatWon) {
  build(sumOfQuotients);
  compare(heat(1), 1);
  EXPECT_EQ(startAnew()->generated.fixedArguments.size(), 1);
  run(10, 1, 1);
  EXPECT_EQ(result, 145);
  EXPECT_THAT(run(10, 3, 1)->generated.fixedArguments, IsEmpty());
  EXPECT_EQ(result, 112);
}

TEST_F(Tiering, TheModelsRunnerUpIsTriedWhereNoArgumentIsFixed) {
  build("kernel void test(global int *x, int a, int b) { x[0] += x[x[get_global_id(0)] >> 20]; }");
  ASSERT_THAT(first->generated.shapingArguments, IsEmpty());
  ASSERT_THAT(first->generated.runnersUp, testing::Not(IsEmpty()));
  EXPECT_NE(heat(1)->generated.tile, first->generated.tile);
}

TEST_F(Tiering, OnlyALoopThatLeapsThroughUnsharedMemoryMayBeInterchanged) {
  auto mayInterchange = [&](const std::string &term) {
    build("kernel void test(global int *x, int n, int d) { int i = get_global_id(0), j = get_global_id(1), sum = 0;"
          "for (int k = 0; k < n; k++) sum += " +
          term + "; x[j * n + i] = sum; }");
    return offers(Variant::Interchanged);
  };
  EXPECT_TRUE(mayInterchange("x[k * n + i] * x[k]"));
  EXPECT_FALSE(mayInterchange("x[k * n + i] * x[j * n + k]"));
  EXPECT_FALSE(mayInterchange("x[i * n + k]"));
}

TEST_F(Tiering, NoTierKeepsManyCopiesOfALargePrivateArray) {
  setenv("WEFT_CPU_TIER", "2", 1);
  for (uint64_t bins : {64, 4096, 1 << 22}) {
    build(fmt::format(R"(kernel void test(global int *x, int n, int d) {{
      int bins[{0}], id = get_global_id(0);
      for (int i = id; i < n; i += get_global_size(0)) bins[x[i] % {0}] = i;
      x[id] = bins[d];
    }})",
                      bins));
    uint64_t oneVector = bins * sizeof(int) * (bins > 4096 ? 1 : hostTarget().lanes);
    EXPECT_LE(first->generated.scratchBytes(first->generated.tile[0]), std::max(optionalScratchBytes, oneVector));
    EXPECT_EQ(offers(Variant::Interchanged), bins == 64);
  }
  unsetenv("WEFT_CPU_TIER");
}

TEST_F(Tiering, TheFirstCodeRunsWhereHotCodeGetsNoMemory) {
  build(sumOfQuotients);
  KernelCode greedy = first->generated;
  greedy.scratchFixed = uint64_t{1} << 60;
  Code hot(first->kernel, greedy, {}, first);
  driver::Launch launch = launchOf(10, 1);
  launch.code = &hot;
  Workspace workspace;
  std::atomic<bool> hasFault = false;
  Job(launch).run(workspace, {0, 1}, hasFault);
  EXPECT_EQ(result, 145);
}

TEST_F(Tiering, EachTierPicksTheSameOfTwoZeros) {
  for (const char *tier : {"1", "2"}) {
    setenv("WEFT_CPU_TIER", tier, 1);
    build(R"(kernel void test(global int *out, int count, int sign, int zero) {
      float positive = zero - 100, most = -positive, least = positive;
      for (int i = 0; i < count; i++) most = fmax(most, (float)(i / sign)), least = fmin(least, -(float)(i / sign));
      *out = signbit(most) + 2 * signbit(least) + 4 * signbit(fmax(positive, -0.0f)) + 8 * signbit(fmin(-0.0f, positive));
    })");
    unsetenv("WEFT_CPU_TIER");
    run(1, 1, 1);
    EXPECT_EQ(result, 9) << tier;
  }
}

TEST_F(Tiering, AKernelIsCompiledAgainOnlyAFewTimes) {
  setenv("WEFT_CPU_TIER", "2", 1);
  build(sumOfQuotients);
  unsetenv("WEFT_CPU_TIER");
  std::set<const Code *> versions{first};
  for (int count = 1; count < 20; ++count) {
    versions.insert(run(count, 1, oneSecond));
    EXPECT_EQ(result, 100 + count * (count - 1) / 2);
  }
  EXPECT_EQ(versions.size(), tuning::hotVersions + 1);
}

} // namespace
} // namespace weft::cpu
