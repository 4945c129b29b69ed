#include "bench/child_process.h"
#include "bench/report.h"
#include "bench/runner.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <csignal>

namespace weft::bench {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(BenchCheck, OneWrongValueAmongManyIsFound) {
  Output output = expect(100'000, [](int) { return 1.0; });
  std::vector<float> got(100'000, 1.00001f);
  EXPECT_EQ(output.findFault(got.data()), "");
  for (float wrong : {1.001f, NAN}) {
    got[77] = wrong;
    EXPECT_THAT(output.findFault(got.data()), HasSubstr("element 77"));
  }
}

TEST(BenchCheck, SamplesIncludeTheLastRecordAndIntegersMustBeEqual) {
  Output output = expect<int>(5, [](int i) { return std::array{i, 1'000'000}; }, {.step = 3});
  std::vector<int> got{0, 1'000'000, -1, -1, -1, -1, 3, 1'000'000, 4, 1'000'000};
  EXPECT_EQ(output.bytes, 40);
  EXPECT_EQ(output.findFault(got.data()), "");
  ++got[9];
  EXPECT_THAT(output.findFault(got.data()), HasSubstr("element 9"));
}

TEST(BenchCheck, OnlyTheAllowedShareOfOutliersPasses) {
  Output output = expect<int>(4, [](int) { return 0; }, {.outliers = 0.25});
  EXPECT_EQ(output.findFault(std::array{0, 1, 0, 0}.data()), "");
  EXPECT_NE(output.findFault(std::array{0, 1, 1, 0}.data()), "");
}

TEST(BenchChild, DeathAndHangingAreReported) {
  using testing::ThrowsMessage;
  EXPECT_THAT([] { runInChild([] { return std::to_string(raise(SIGKILL)); }, 60); },
              ThrowsMessage<ChildFailure>(HasSubstr("Killed")));
  EXPECT_THAT([] { runInChild([]() -> std::string { _exit(0); }, 60); },
              ThrowsMessage<ChildFailure>(HasSubstr("ended early")));
  EXPECT_THAT([] { runInChild([] { return std::to_string(pause()); }, 1); },
              ThrowsMessage<ChildFailure>(HasSubstr("no answer in 1 s")));
}

/// Times a kernel that must leave 7 in `*out`.
Measurement measureBody(const std::string &body, const std::vector<int> &localSize = {}) {
  Case task{arguments(expect<int>(1, [](int) { return 7; })), {1}, localSize};
  return measure(installedPlatforms().at(0), "k", "kernel void k(global int *out) {" + body + "}", task,
                 {.steadySeconds = 0});
}

TEST(BenchRunner, OnlyARightKernelGetsATime) {
  EXPECT_GT(measureBody("*out = 7;").run, 0);
  Measurement wrong = measureBody("*out = 8;");
  EXPECT_EQ(wrong.outcome, Outcome::Wrong);
  EXPECT_EQ(wrong.run, 0);
}

TEST(BenchRunner, DriverErrorsComeWithTheirCause) {
  Measurement broken = measureBody("*out = missing;");
  EXPECT_EQ(broken.outcome, Outcome::BuildFailed);
  EXPECT_THAT(broken.detail, HasSubstr("missing"));
  Measurement refused = measureBody("*out = 7;", {1 << 30});
  EXPECT_EQ(refused.outcome, Outcome::Refused);
  EXPECT_THAT(refused.detail, HasSubstr("clEnqueueNDRangeKernel"));
}

Results threePlatforms() {
  auto took = [](double seconds) { return Measurement{.run = seconds, .build = 1}; };
  return {.processor = "CPU",
          .threads = 2,
          .fmaPeak = 100,
          .platforms = {{0, "Own", "1"}, {1, "<b>&\x01", "2"}, {2, "Other", "3"}},
          .rows = {{"fast", 50, 1, 10, {took(1), took(9), took(8)}},
                   {"slow", 1, 10, 10, {took(4), {Outcome::BuildFailed}, took(2)}},
                   {"absent", 1, 1, 10, {{Outcome::Unsupported}, took(1), took(1)}}}};
}

TEST(BenchReport, SpeedUpsAreOverTheBestPlatformThatIsRight) {
  auto json = nlohmann::json::parse(toJson(threePlatforms()));
  EXPECT_EQ(json["kernels"][0]["run_speed_up"], 8);
  EXPECT_EQ(json["kernels"][1]["run_speed_up"], 0.5);
  EXPECT_TRUE(json["kernels"][2]["run_speed_up"].is_null());
  EXPECT_THAT(tableFoot(threePlatforms()), HasSubstr("over 2 of 3 kernels: geometric mean 2.00x, worst 0.50x (slow)"));
}

TEST(BenchReport, AReplayIsComparedWithTheBestWayOfAnyOtherPlatform) {
  Results results = threePlatforms();
  results.chains = {{.kernel = "enqueued", .measurements = {{.run = 1}, {.run = 12}, {.run = 10}}},
                    {.kernel = "replayed", .measurements = {{.run = 2}, {.run = 11}, {Outcome::Unsupported}}}};
  EXPECT_EQ(results.replaySpeedUp(), 5);
  results.chains[1].measurements[1] = {Outcome::Wrong};
  EXPECT_TRUE(results.anyFault());
}

TEST(BenchReport, TheShareIsOfTheLimitThatBoundsTheKernel) {
  Results results = threePlatforms();
  EXPECT_THAT(tableRow(results, results.rows[0]), HasSubstr(" 50% of FMA"));
  EXPECT_THAT(tableRow(results, results.rows[1]), HasSubstr(" 25% of memory"));
}

TEST(BenchReport, AWrongResultIsAFaultButADeclinedKernelIsNot) {
  Results results = threePlatforms();
  EXPECT_FALSE(results.anyFault());
  results.rows[0].measurements[2] = {Outcome::Wrong};
  EXPECT_TRUE(results.anyFault());
}

TEST(BenchReport, TheChartEscapesDriverTextAndShowsMissingKernels) {
  EXPECT_THAT(toChart(threePlatforms()),
              testing::AllOf(HasSubstr("&lt;b&gt;&amp;  2"), Not(HasSubstr("<b>")), HasSubstr("unsupported")));
}

} // namespace
} // namespace weft::bench
