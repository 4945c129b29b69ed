// Links that break, processes that die, and many clients at once.
#include "remote/remote.h"

#include <sys/wait.h>

namespace weft::test {
namespace {

TEST_F(Remote, ACutLinkLosesNoCommandAndRunsNoneTwice) {
  LocalServer server(folder.path());
  Relay relay(server.port(), 1ms);
  Device remote(connect({relay.port()}).at(0));
  constexpr int launches = 200, cuts = 12;
  Ints values = countFrom(0, 1 << 20);
  cl::Buffer data = bufferOf(remote.context, values);
  cl::Kernel add = kernelOf(remote.context, addOne, data);
  std::jthread saboteur([&] {
    for (int cut = 0; cut < cuts; ++cut) {
      std::this_thread::sleep_for(20ms + cut * 7ms);
      relay.cut();
    }
  });
  int rounds = 0;
  for (; relay.traffic().size() <= cuts / 2; ++rounds) {
    remote.queue.enqueueWriteBuffer(data, CL_FALSE, 0, values.size() * sizeof(int), values.data());
    for (int index = 0; index < launches; ++index) launch(remote.queue, add, 1000);
    values = contentsOf(remote.queue, data);
    ASSERT_LT(rounds, 10'000) << "the cuts have no effect";
  }
  Ints expected = countFrom(0, values.size());
  std::iota(expected.begin(), expected.begin() + 1000, rounds * launches);
  EXPECT_TRUE(values == expected);
  EXPECT_EQ(server.workers().size(), 1);
}

TEST_F(Remote, ALinkThatFallsSilentOrIsDownForAWhileResumes) {
  LocalServer server(folder.path());
  Relay relay(server.port());
  Device remote(connect({relay.port()}).at(0));
  cl::Buffer data = bufferOf(remote.context, {0});
  cl::Kernel add = kernelOf(remote.context, addOne, data);
  relay.muffle();
  launch(remote.queue, add, 1).wait();
  relay.setRefusing(true);
  relay.cut();
  cl::Event held = launch(remote.queue, add, 1);
  remote.queue.flush();
  std::this_thread::sleep_for(500ms);
  EXPECT_GT(held.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>(), CL_COMPLETE);
  relay.setRefusing(false);
  EXPECT_EQ(contentsOf(remote.queue, data), Ints{2});
}

TEST_F(Remote, AfterTheGracePeriodBothSidesGiveUp) {
  LocalServer server(folder.path(), {"--grace", "1"});
  Relay relay(server.port());
  Device remote(connect({relay.port()}).at(0));
  cl::Event pending = launch(remote.queue, kernelOf(remote.context, endless, bufferOf(remote.context, {0})), 1);
  relay.setRefusing(true);
  relay.cut();
  EXPECT_LT(finalStatus(pending), 0);
  EXPECT_TRUE(eventually([&] { return server.workers().empty(); }));
}

TEST_F(Remote, AKilledWorkerOrACrashingKernelFailsOnlyItsOwnSession) {
  LocalServer server(folder.path(), {"--grace", "1000"});
  std::vector<cl::Device> devices = connect({server.port(), server.port(), server.port()});
  Listening crashing(devices.at(0));
  cl::Kernel wild = kernelOf(crashing.context, "kernel void test(ulong at) { *(global int *)at = 1; }", cl_ulong{8});
  EXPECT_LT(finalStatus(launch(crashing.queue, wild, 1)), 0);
  EXPECT_THAT(server.log(), HasSubstr("Segmentation fault"));
  EXPECT_THAT(crashing.messages(), HasSubstr("Segmentation fault"));
  std::array others{Device(devices.at(1)), Device(devices.at(2))};

  kill(server.workers().at(0), SIGKILL);
  ASSERT_TRUE(eventually([&] { return server.workers().size() == 1; }));
  std::vector<cl_int> statuses;
  for (const Device &other : others) {
    cl::Event marker;
    other.queue.enqueueMarkerWithWaitList(nullptr, &marker);
    statuses.push_back(finalStatus(marker));
  }
  EXPECT_THAT(statuses, testing::UnorderedElementsAre(CL_COMPLETE, CL_OUT_OF_RESOURCES));
}

TEST_F(Remote, AKilledServerFailsWhatIsPendingAndTheLocalDeviceGoesOn) {
  LocalServer server(folder.path(), {"--grace", "1"});
  std::vector<cl::Device> devices = connect({server.port()}, "cpu remote");
  cl::Context context(devices);
  cl::CommandQueue local(context, devices.at(0)), remote(context, devices.at(1));
  cl::Buffer data = bufferOf(context, {5});
  cl::Kernel add = kernelOf(context, addOne, data);
  std::array pending{launch(remote, kernelOf(context, endless, bufferOf(context, {0})), 1),
                     launch(remote, kernelOf(context, addOne, bufferOf(context, {0})), 1)};
  remote.flush();
  std::filesystem::path worker = "/proc/" + std::to_string(server.workers().at(0)) + "/exe";
  server.stop(SIGKILL);
  for (const cl::Event &event : pending) EXPECT_LT(finalStatus(event), 0);
  EXPECT_TRUE(eventually([&] { return !std::filesystem::exists(worker); }));

  EXPECT_LT(finalStatus(launch(remote, add, 1)), 0);
  cl::Program late(context, addOne);
  EXPECT_CODE(CL_OUT_OF_RESOURCES, late.build({devices[1]}));
  EXPECT_THAT(late.getBuildInfo<CL_PROGRAM_BUILD_LOG>(devices[1]), HasSubstr("is lost"));
  // Its bytes never left the host.
  launch(local, add, 1);
  EXPECT_EQ(contentsOf(local, data), Ints{6});
}

TEST_F(Remote, ThirtyTwoClientsGetTheirOwnResultsAndLeaveNothingBehind) {
  LocalServer server(folder.path(), {"--grace", "1000"});
  constexpr int clients = 32;
  std::array<int, 2> gate{};
  ASSERT_EQ(pipe(gate.data()), 0);
  for (int client = 0; client < clients; ++client) {
    if (fork() != 0) continue;
    close(gate[1]);
    Device remote(connect({server.port()}).at(0));
    char none = 0;
    bool isRight = read(gate[0], &none, 1) == 0;
    cl::Buffer data = bufferOf(remote.context, countFrom(client, 100'000));
    cl::Kernel add = kernelOf(remote.context, addOne, data);
    for (int round = 0; round < 50; ++round) launch(remote.queue, add, 100'000);
    std::exit(isRight && contentsOf(remote.queue, data) == countFrom(client + 50, 100'000) ? 0 : 1);
  }
  EXPECT_TRUE(eventually([&] { return server.workers().size() == clients; }));
  close(gate[1]);
  for (int client = 0, status = 0; client < clients; ++client) {
    wait(&status);
    EXPECT_EQ(status, 0);
  }
  EXPECT_TRUE(eventually([&] { return server.workers().empty(); }));
}

} // namespace
} // namespace weft::test
