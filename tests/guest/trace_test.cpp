// The trace and the log.
#include "fresh_process.h"

#include <nlohmann/json.hpp>

namespace weft::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

std::multimap<std::string, nlohmann::json> spansIn(const std::string &trace) {
  std::multimap<std::string, nlohmann::json> spans;
  for (const nlohmann::json &event : nlohmann::json::parse(trace))
    if (event["ph"] == "X") spans.emplace(event["name"], event);
  return spans;
}

TEST(Trace, HasBuildsCommandsAndTransfersInOrderHoweverTheProcessEnds) {
  ScratchFolder folder;
  folder.write("trace.json", std::string(100'000, '?'));
  inChild([&] {
    setenv("WEFT_TRACE", (folder.path() / "trace.json").c_str(), 1);
    setenv("WEFT_DEVICES", "cpu-discrete", 1);
    Device device;
    expectAdds(device, device.build("#warning \"\\\xff\n" + adding(1)), 1);
    cl::Event marker;
    device.queue.enqueueMarkerWithWaitList(nullptr, &marker);
    marker.wait();
    EXPECT_CODE(CL_PROFILING_INFO_NOT_AVAILABLE, marker.getProfilingInfo<CL_PROFILING_COMMAND_END>());
  });
  auto spans = spansIn(folder.read("trace.json"));
  double time = 0;
  for (const char *name : {"compile", "generate test", "migrate", "test", "read"}) {
    ASSERT_EQ(spans.count(name), 1) << name;
    const nlohmann::json &span = spans.find(name)->second;
    EXPECT_GE(span["ts"], time) << name;
    time = span["ts"].get<double>() + span["dur"].get<double>() - 0.001;
  }
  EXPECT_THAT(spans.find("compile")->second["args"]["log"].get<std::string>(), HasSubstr("warning: \"\\"));
  EXPECT_EQ(spans.find("test")->second["args"]["global size"], "1000");
  EXPECT_EQ(spans.find("read")->second["args"]["bytes"], "4000");
}

TEST(Trace, ASecondProcessGetsAFileOfItsOwn) {
  ScratchFolder folder;
  inChild([&] {
    setenv("WEFT_TRACE", (folder.path() / "trace").c_str(), 1);
    expectAKernelToRun();
    pid_t child = startChild([] { expectAKernelToRun(); });
    awaitChild(child);
    expectAKernelToRun();
    EXPECT_EQ(spansIn(folder.read("trace")).count("test"), 2);
    EXPECT_EQ(spansIn(folder.read("trace." + std::to_string(child))).count("test"), 1);
  });
}

TEST(Log, ExplainsErrorsAndMissingDevicesAndIsOtherwiseSilent) {
  for (std::string_view setting : {"0", "1"})
    inChild([&] {
      setenv("WEFT_LOG", std::string(setting).c_str(), 1);
      setenv("WEFT_DEVICES", "cpu gpu remote", 1);
      setenv("WEFT_REMOTE", "localhost:port", 1);
      setenv("WEFT_TRACE", "/dev/null/trace.json", 1);
      testing::internal::CaptureStderr();
      expectAKernelToRun();
      EXPECT_CODE(CL_INVALID_BUFFER_SIZE, cl::Buffer(Device().context, 0, 0));
      std::string log = testing::internal::GetCapturedStderr();
      EXPECT_EQ(log.empty(), setting == "0");
      if (log.empty()) return;
      for (const char *line :
           {"'gpu', which is not a driver", "no GPU .* WEFT_DEVICES", "no remote device at localhost:port: .+",
            "cannot write the trace", "clCreateBuffer.*: .+ \\(error -61\\)"})
        EXPECT_THAT(log, ContainsRegex(line));
    });
}

} // namespace
} // namespace weft::test
