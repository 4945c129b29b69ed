// Starting weftd, finding it, and its limits.
#include "devices/remote/wire/connection.h"
#include "devices/remote/wire/limits.h"
#include "remote/remote.h"

#include <sys/socket.h>

#include <fstream>
#include <future>

namespace weft::test {
namespace {

using namespace weft::remote;
using testing::IsEmpty;
using testing::Not;

bool isClosedByPeer(const Descriptor &socket) {
  std::array<char, 64> alert{};
  ssize_t size = 0;
  while ((size = recv(socket.number(), alert.data(), alert.size(), 0)) > 0) continue;
  return size == 0 || errno == ECONNRESET;
}

TEST_F(Remote, TheFirstStartMakesAPrivateKeyAndLaterOnesKeepIt) {
  using std::filesystem::perms;
  LocalServer first(folder.path());
  std::string key = folder.read("weft/key");
  EXPECT_THAT(key, testing::MatchesRegex("[0-9a-f]{64}\n"));
  EXPECT_EQ(std::filesystem::status(folder.path() / "weft/key").permissions(), perms::owner_read | perms::owner_write);
  LocalServer second(folder.path());
  EXPECT_EQ(folder.read("weft/key"), key);
  ScratchFolder other;
  LocalServer third(other.path());
  EXPECT_NE(other.read("weft/key"), key);
}

TEST_F(Remote, AKeyOfTheFirstReleaseWorksHoweverItWasSaved) {
  const std::string digits = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";
  LocalServer server(folder.path(), {"--key", folder.write("its key", digits + "\n")});
  folder.write("my key", "\xEF\xBB\xBF" + digits + "\r\n");
  EXPECT_THAT(discover(onLoopback(server.port()), "WEFT_REMOTE_KEY='my key'"), HasSubstr("Device #0"));
  EXPECT_EQ(readKey(folder.path() / "my key")[31], 31);
}

TEST_F(Remote, AMissingDamagedOrWrongKeyGivesNoDeviceAndStartsNothing) {
  LocalServer server(folder.path(), {"-v", "all"});
  folder.write("short", "abcd");
  folder.write("wrong", std::string(64, '7'));
  for (auto [file, cause] :
       {std::pair{"missing", "cannot read the key"}, {"short", "64 hexadecimal digits"}, {"wrong", "another key"}})
    EXPECT_THAT(discover(onLoopback(server.port()), std::string("WEFT_REMOTE_KEY=") + file),
                AllOf(HasSubstr(cause), Not(HasSubstr("Device #"))));
  EXPECT_TRUE(eventually([&] { return server.log().find("another key") != std::string::npos; }));
  EXPECT_THAT(server.log(), Not(HasSubstr("worker")));
}

TEST_F(Remote, StrangersAreSentAwayAndKeepNoClientOut) {
  LocalServer server(folder.path());
  Descriptor talker = bench::connectTo(server.port());
  talker.write("GET / HTTP/1.1\r\n\r\n");
  EXPECT_TRUE(isClosedByPeer(talker));
  std::vector<Descriptor> idlers(limits::handshakes + 1);
  for (Descriptor &idler : idlers) idler = bench::connectTo(server.port());
  EXPECT_TRUE(isClosedByPeer(idlers.front()));
  EXPECT_THAT(server.workers(), IsEmpty());
  EXPECT_THAT(discover(onLoopback(server.port())), HasSubstr("Device #0"));
  EXPECT_TRUE(isClosedByPeer(idlers.back()));
  EXPECT_THAT(server.log(), AllOf(HasSubstr("over 256 handshakes"), HasSubstr("no handshake within 5 seconds")));
}

TEST_F(Remote, AbsentAndSilentServersAndBadEntriesLeaveTheOtherDevices) {
  LocalServer server(folder.path());
  bench::Listener silent;
  uint16_t absent = bench::Listener().port;
  std::string output = discover(onLoopback(absent) + "," + onLoopback(silent.port) + ",::1,localhost:99999," +
                                onLoopback(server.port()) + "/1," + onLoopback(server.port()));
  EXPECT_THAT(output, AllOf(HasSubstr("Device #0"), Not(HasSubstr("Device #1"))));
  for (const char *cause :
       {"Connection refused", "no handshake within", "in brackets", "'99999'", "none with the number 1"})
    EXPECT_THAT(output, HasSubstr(cause));
}

TEST_F(Remote, AnEntryWithAHostNameGivesAllDevicesOrOne) {
  LocalServer server(folder.path(), {"-a", "localhost"}, {"WEFT_DEVICES=cpu cpu cpu"});
  std::string entry = "localhost:" + std::to_string(server.port());
  EXPECT_THAT(discover(entry), AllOf(HasSubstr("Device #2"), Not(HasSubstr("Device #3"))));
  EXPECT_THAT(discover(entry + "/2"), AllOf(HasSubstr("Device #0"), Not(HasSubstr("Device #1"))));
}

TEST_F(Remote, AnEntryMayHaveAnIpv6Address) {
  if ((std::ostringstream() << std::ifstream("/proc/net/if_inet6").rdbuf()).str().find(" lo") == std::string::npos)
    GTEST_SKIP() << "loopback has no IPv6 address";
  LocalServer server(folder.path(), {"-a", "::1"});
  EXPECT_THAT(discover("[::1]:" + std::to_string(server.port()) + "/0"), HasSubstr("Device #0"));
}

TEST_F(Remote, ByDefaultItListensOnLoopbackAloneAndNamesAPortThatIsTaken) {
  LocalServer server(folder.path());
  std::string port = std::to_string(server.port());
  EXPECT_FALSE(folder.run("\"" WEFTD "\" --key weft/key -p " + port));
  EXPECT_THAT(folder.output(), HasSubstr("cannot listen on 127.0.0.1:" + port + ": Address already in use"));
}

TEST_F(Remote, SigtermEndsTheServerAndItsWorkers) {
  LocalServer server(folder.path());
  ASSERT_EQ(connect({server.port()}).size(), 1);
  pid_t worker = server.workers().at(0);
  EXPECT_EQ(server.stop(SIGTERM), 0);
  EXPECT_NE(kill(worker, 0), 0);
}

TEST_F(Remote, ASessionOverTheLimitIsRefusedAndOneThatEndsMakesRoom) {
  LocalServer server(folder.path(), {"--sessions", "1", "--grace", "1000"});
  std::string entry = onLoopback(server.port());
  EXPECT_THAT(discover(entry + "," + entry), AllOf(HasSubstr("Device #0"), HasSubstr("limit of 1 sessions")));
  EXPECT_TRUE(eventually([&] { return server.workers().empty(); }));
  EXPECT_THAT(discover(entry), HasSubstr("Device #0"));
}

TEST_F(Remote, MemoryOverTheLimitIsRefusedAndWhatIsReleasedMakesRoom) {
  LocalServer server(folder.path(), {"--memory", "8"});
  Device remote(connect({server.port()}).at(0));
  constexpr size_t size = 5 << 20;
  EXPECT_CODE(CL_INVALID_BUFFER_SIZE, cl::Buffer(remote.context, 0, 2 * size));
  cl::Buffer first(remote.context, 0, size), second(remote.context, 0, size);
  remote.queue.enqueueFillBuffer(first, 1, 0, size);
  EXPECT_CODE(CL_MEM_OBJECT_ALLOCATION_FAILURE, remote.queue.enqueueFillBuffer(second, 2, 0, size));
  remote.queue.finish();
  first = cl::Buffer();
  remote.queue.enqueueFillBuffer(second, 2, 0, size);
  EXPECT_TRUE(contentsOf(remote.queue, second) == Ints(size / sizeof(int), 2));
}

/// Speaks the protocol without the driver's checks. Returns the first failure of a command, or of the connection.
std::string failureOf(const ScratchFolder &folder, uint16_t port, Hello hello, const std::vector<Bytes> &messages) {
  std::promise<std::string> failure;
  std::once_flag once;
  auto tell = [&](const std::string &cause) { std::call_once(once, [&] { failure.set_value(cause); }); };
  Loop loop([&](const std::exception &error) { tell(error.what()); });
  std::optional<Connection> connection;
  loop.post([&] {
    auto received = [&](remote::Reply &reply, Bytes &) { tell(std::get<Done>(reply).failure.value().cause); };
    connection.emplace(loop, Address{"127.0.0.1", port}, readKey(folder.path() / "weft/key"), hello, 0,
                       Connection::Handlers{received, [] {}, [] { return true; }, tell});
    for (const Bytes &message : messages) connection->send(message);
  });
  std::string cause = failure.get_future().get();
  loop.stop();
  return cause;
}

TEST_F(Remote, AnotherVersionOfTheProtocolIsToldBoth) {
  LocalServer server(folder.path());
  EXPECT_THAT(
      failureOf(folder, server.port(), {.version = 77}, {}),
      HasSubstr("speaks version " + std::to_string(protocolVersion) + " of the protocol, and the client version 77"));
  EXPECT_THAT(server.workers(), IsEmpty());
  EXPECT_EQ(decode<Hello>(encode(Hello{.version = 77}) + "later fields").version, 77);
  EXPECT_EQ(decode<Admission>(encode(Admission{"no"}) + "later fields").refusal, "no");
}

TEST_F(Remote, TheServerKeepsItsLimitsWhateverTheClientSends) {
  LocalServer server(folder.path(), {"--memory", "1"});
  auto failure = [&](const std::vector<Bytes> &messages) { return failureOf(folder, server.port(), {}, messages); };
  Bytes read = encode<remote::Request>(Submit{.operation = operation::Read{Region::linear(firstBufferAddress, 4)}});
  EXPECT_THAT(failure({read}), HasSubstr("is in no buffer"));
  EXPECT_THAT(failure({encode<remote::Request>(Allocate{firstBufferAddress, 2 << 20}), read}),
              HasSubstr("may have 1048576 bytes"));
  EXPECT_THAT(failure({"nonsense"}), HasSubstr("the session has ended"));
  EXPECT_THAT(failure({Bytes(limits::messageBytes + 1, 'x')}), HasSubstr("the session has ended"));
  EXPECT_THAT(server.log(), AllOf(HasSubstr("is malformed"), HasSubstr("is over the limits")));
  EXPECT_THAT(discover(onLoopback(server.port())), HasSubstr("Device #0"));
}

} // namespace
} // namespace weft::test
