// A server that stops, and comes back.
#include "remote/remote.h"

namespace weft::test {
namespace {

/// With this grace period, a client that waits for it to end runs into the test's time limit.
struct Restart : Remote {
  void start(const std::vector<std::string> &settings = {}) {
    server.emplace(folder.path(), std::vector<std::string>{"--grace", "1000", "-p", std::to_string(port)}, settings);
    port = server->port();
  }

  void SetUp() override { start(); }

  uint16_t port = 0;
  std::optional<LocalServer> server;
};

bool isAvailable(const cl::Device &device) { return device.getInfo<CL_DEVICE_AVAILABLE>(); }

void expectANewContextToWork(const cl::Device &device) {
  Device fresh(device);
  cl::Buffer data = bufferOf(fresh.context, {41});
  launch(fresh.queue, kernelOf(fresh.context, addOne, data), 1);
  EXPECT_EQ(contentsOf(fresh.queue, data), Ints{42});
}

TEST_F(Restart, AStopIsNoticedWithoutTheGracePeriod) {
  cl::Device device = connect({port}).at(0);
  // A terminal and a service manager signal the workers too.
  for (auto [signal, reachesWorkers] :
       {std::pair{SIGTERM, false}, {SIGINT, false}, {SIGTERM, true}, {SIGKILL, false}}) {
    Listening remote(device);
    cl::Event pending = launch(remote.queue, kernelOf(remote.context, endless, bufferOf(remote.context, {0})), 1);
    remote.queue.flush();
    if (reachesWorkers) kill(server->workers().at(0), signal);
    EXPECT_EQ(server->stop(signal), signal == SIGKILL ? SIGKILL : 0);
    EXPECT_LT(finalStatus(pending), 0);
    EXPECT_THAT(remote.messages(), HasSubstr("weftd was stopped"));
    EXPECT_FALSE(isAvailable(device));
    EXPECT_CODE(CL_DEVICE_NOT_AVAILABLE, cl::Context(device));
    start();
    EXPECT_TRUE(isAvailable(device));
  }
  expectANewContextToWork(device);
}

TEST_F(Restart, AKilledServerIsUnavailableAndItsSuccessorEndsTheWait) {
  cl::Device device = connect({port}).at(0);
  Listening remote(device);
  cl::Event pending = launch(remote.queue, kernelOf(remote.context, endless, bufferOf(remote.context, {0})), 1);
  server->killAll();
  EXPECT_FALSE(isAvailable(device));
  EXPECT_CODE(CL_DEVICE_NOT_AVAILABLE, cl::Context(device));
  start();
  expectANewContextToWork(device);
  EXPECT_LT(finalStatus(pending), 0);
  EXPECT_THAT(remote.messages(), HasSubstr("weftd has restarted"));
}

TEST_F(Restart, ADeviceIsUnavailableWhileItsLinkIsDownAndKeepsItsSession) {
  Relay relay(port);
  Device remote(connect({relay.port()}).at(0));
  cl::Buffer data = bufferOf(remote.context, {1});
  launch(remote.queue, kernelOf(remote.context, addOne, data), 1).wait();
  relay.setRefusing(true);
  relay.cut();
  EXPECT_FALSE(isAvailable(remote.device));
  relay.setRefusing(false);
  EXPECT_TRUE(isAvailable(remote.device));
  EXPECT_EQ(contentsOf(remote.queue, data), Ints{2});
}

TEST_F(Restart, AnOldContextKeepsFailingAndCannotReachTheNewSession) {
  Device old(connect({port}).at(0));
  cl::Buffer oldData = bufferOf(old.context, {1});
  cl::Kernel oldAdd = kernelOf(old.context, addOne, oldData);
  launch(old.queue, oldAdd, 1).wait();
  server->stop(SIGTERM);
  start();

  // These get the same numbers and addresses in their session.
  Device fresh(old.device);
  cl::Buffer data = bufferOf(fresh.context, {10});
  launch(fresh.queue, kernelOf(fresh.context, addOne, data), 1).wait();
  for (const cl::CommandQueue &queue : {old.queue, cl::CommandQueue(old.context)}) {
    EXPECT_LT(finalStatus(launch(queue, oldAdd, 1)), 0);
    cl::Event fill;
    queue.enqueueFillBuffer(oldData, 5, 0, sizeof(int), nullptr, &fill);
    EXPECT_LT(finalStatus(fill), 0);
    EXPECT_THROW(contentsOf(queue, oldData), cl::Error);
  }
  EXPECT_CODE(CL_OUT_OF_RESOURCES, cl::Program(old.context, addOne).build());
  oldAdd = cl::Kernel();
  oldData = cl::Buffer();
  EXPECT_EQ(contentsOf(fresh.queue, data), Ints{11});
}

TEST_F(Restart, AContextFromATypeLeavesOutADeviceThatIsUnavailable) {
  std::vector<cl::Device> devices = connect({port}, "cpu remote");
  server->stop(SIGTERM);
  EXPECT_EQ(cl::Context(CL_DEVICE_TYPE_ALL).getInfo<CL_CONTEXT_DEVICES>(), std::vector{devices.at(0)});
  start();
  EXPECT_EQ(cl::Context(CL_DEVICE_TYPE_ALL).getInfo<CL_CONTEXT_DEVICES>(), devices);
}

TEST_F(Restart, AnotherDeviceUnderTheSameNumberIsNotAvailable) {
  cl::Device device = connect({port}).at(0);
  server->stop(SIGTERM);
  start({"OCL_ICD_VENDORS=" OTHER_ICD});
  EXPECT_FALSE(isAvailable(device));
}

TEST_F(Restart, ServersMeetAgainAndLostSessionsLeaveNothingBehind) {
  LocalServer steady(folder.path());
  std::vector<cl::Device> devices = connect({steady.port(), port});
  auto descriptors = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); };
  ptrdiff_t before = 0;
  for (int round = 0; round < 5; ++round) {
    server->stop(SIGTERM);
    start();
    cl::Context context(devices);
    cl::CommandQueue one(context, devices.at(0)), other(context, devices.at(1));
    cl::Buffer data = bufferOf(context, {round});
    cl::Kernel add = kernelOf(context, addOne, data);
    for (const cl::CommandQueue &queue : {one, other, one}) launch(queue, add, 1).wait();
    EXPECT_EQ(contentsOf(other, data), Ints{round + 3});
    if (round == 0) before = descriptors();
  }
  EXPECT_TRUE(eventually([&] { return descriptors() <= before; }));
}

} // namespace
} // namespace weft::test
