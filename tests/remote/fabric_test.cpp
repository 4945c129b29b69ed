// Large transfers over libfabric, on loopback. A relay counts what still goes over TLS.
#include "remote/remote.h"

#include <netinet/in.h>

#include <csignal>

namespace weft::test {
namespace {

constexpr size_t fabricCount = 6'000'001, fabricBytes = fabricCount * sizeof(int);

struct Fabric : Remote {
  /// Sends a large buffer to each device in turn, and reads it back.
  static void expectRoundTrip(const cl::Context &context) {
    const std::vector<cl::Device> devices = context.getInfo<CL_CONTEXT_DEVICES>();
    cl::Buffer data = bufferOf(context, countFrom(0, fabricCount));
    cl::Kernel add = kernelOf(context, addOne, data);
    for (const cl::Device &device : devices) launch({context, device}, add, fabricCount).wait();
    EXPECT_TRUE(contentsOf({context, devices.back()}, data) == countFrom(devices.size(), fabricCount));
  }

  static uint64_t bytesThrough(const Relay &relay) {
    uint64_t total = 0;
    for (auto [up, down] : relay.traffic()) total += up + down;
    return total;
  }
};

struct Provider : Fabric, testing::WithParamInterface<const char *> {
  Provider() { setenv("WEFT_REMOTE_FABRIC", GetParam(), 1); }

  LocalServer first{folder.path(), {"--fabric", GetParam()}}, second{folder.path(), {"--fabric", GetParam()}};
  Relay toFirst{first.port()}, toSecond{second.port()};
};

INSTANTIATE_TEST_SUITE_P(Of, Provider, testing::Values("shm", "tcp"), [](const auto &info) { return info.param; });

TEST_P(Provider, CarriesBuffersToAServerFromItAndBetweenTwo) {
  const cl::Context context(connect({toFirst.port(), toSecond.port()}));
  expectRoundTrip(context);
  EXPECT_LT(bytesThrough(toFirst) + bytesThrough(toSecond), fabricBytes / 10);
  for (int number : {SIGINT, SIGTERM, SIGBUS, SIGSEGV, SIGABRT, SIGILL})
    EXPECT_EQ(std::signal(number, SIG_DFL), SIG_DFL) << number;
  for (pid_t process : {getpid(), first.workers().at(0)})
    EXPECT_FALSE(folder.run("ls /dev/shm/" + std::to_string(process) + ":*")) << folder.output();
}

TEST_P(Provider, OutlivesACutOfTheConnection) {
  const cl::Context context(connect({toFirst.port()}));
  std::jthread saboteur([&](const std::stop_token &stop) {
    for (; !stop.stop_requested(); toFirst.cut()) std::this_thread::sleep_for(40ms);
  });
  while (toFirst.traffic().size() < 8) expectRoundTrip(context);
}

TEST_P(Provider, LosesNoReadThatEndedBeforeTheServerStopped) {
  // The client hears of the read only once the server has closed its endpoint.
  Relay slow(first.port(), 150ms);
  Device remote(connect({slow.port()}).at(0));
  const Ints sent = countFrom(0, 1 << 18);
  Ints received(sent.size());
  cl::Buffer data(remote.context, 0, sent.size() * sizeof(int));
  remote.queue.enqueueWriteBuffer(data, CL_TRUE, 0, sent.size() * sizeof(int), sent.data());
  const uint64_t before = slow.traffic().at(0).second;
  cl::Event read;
  remote.queue.enqueueReadBuffer(data, CL_FALSE, 0, sent.size() * sizeof(int), received.data(), nullptr, &read);
  remote.queue.flush();
  ASSERT_TRUE(eventually([&] { return slow.traffic().at(0).second > before + 200; }));
  first.stop(SIGTERM);
  EXPECT_EQ(finalStatus(read), CL_COMPLETE);
  EXPECT_TRUE(received == sent);
}

TEST_F(Fabric, IsNotUsedUnlessBothSidesAskForIt) {
  LocalServer willing(folder.path(), {"--fabric", "shm"}), plain(folder.path());
  EXPECT_THAT(discover(onLoopback(plain.port()), "WEFT_REMOTE_FABRIC=shm"),
              AllOf(HasSubstr("Device #0"), HasSubstr("not started with --fabric shm")));
  Relay relay(willing.port());
  expectRoundTrip(connect({relay.port()}));
  EXPECT_GT(bytesThrough(relay), 2 * fabricBytes);
}

TEST_F(Fabric, ThatIsMissingIsNamedAndTlsTakesItsPlace) {
  LocalServer server(folder.path(), {"--fabric", "pigeon"});
  setenv("WEFT_REMOTE_FABRIC", "pigeon", 1);
  EXPECT_THAT(discover(onLoopback(server.port())), HasSubstr("libfabric has no provider 'pigeon'"));
  expectRoundTrip(connect({server.port()}));
}

/// Breaks each TCP connection of this process that has neither of those ports at either end.
void cutConnectionsBut(std::initializer_list<uint16_t> ports) {
  for (int descriptor = 0; descriptor < 1024; ++descriptor) {
    std::array<sockaddr_in, 2> ends{};
    socklen_t size = sizeof(sockaddr_in);
    if (getpeername(descriptor, reinterpret_cast<sockaddr *>(ends.data()), &size) != 0 ||
        ends[0].sin_family != AF_INET || getsockname(descriptor, reinterpret_cast<sockaddr *>(&ends[1]), &size) != 0)
      continue;
    if (std::ranges::none_of(ends,
                             [&](const sockaddr_in &end) { return std::ranges::count(ports, ntohs(end.sin_port)); }))
      shutdown(descriptor, SHUT_RDWR);
  }
}

struct FailingFabric : Fabric, testing::WithParamInterface<bool> {};
INSTANTIATE_TEST_SUITE_P(In, FailingFabric, testing::Bool(),
                         [](const auto &info) { return info.param ? "AWrite" : "ARead"; });

TEST_P(FailingFabric, HandsTheRestToTlsAndLosesNothing) {
  setenv("WEFT_REMOTE_FABRIC", "tcp", 1);
  LocalServer server(folder.path(), {"--fabric", "tcp"});
  // From a few notices into the transfer on, the fabric's connections break again and again.
  std::atomic<int64_t> bytesUntilFailure = INT64_MAX;
  std::atomic<uint16_t> relayPort = 0;
  Relay relay(server.port(), {}, [&] {
    return [&](std::string_view bytes) {
      bytesUntilFailure -= std::ssize(bytes);
      if (bytesUntilFailure < 0) cutConnectionsBut({server.port(), relayPort});
    };
  });
  relayPort = relay.port();
  Device remote(connect({relay.port()}).at(0));
  const Ints sent = countFrom(0, 4 * fabricCount);
  cl::Buffer data(remote.context, 0, 4 * fabricBytes);
  if (GetParam()) bytesUntilFailure = 10'000;
  remote.queue.enqueueWriteBuffer(data, CL_TRUE, 0, 4 * fabricBytes, sent.data());
  const uint64_t whileWriting = bytesThrough(relay);
  if (!GetParam()) bytesUntilFailure = 30'000;
  EXPECT_TRUE(contentsOf(remote.queue, data) == sent);
  const uint64_t overTls = GetParam() ? whileWriting : bytesThrough(relay) - whileWriting;
  EXPECT_THAT(overTls, testing::AllOf(testing::Gt(fabricBytes), testing::Lt(4 * fabricBytes)));
}

} // namespace
} // namespace weft::test
