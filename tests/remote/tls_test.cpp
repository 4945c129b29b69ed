// The connections themselves: their keys, and peers that vanish.
#include "devices/remote/wire/limits.h"
#include "devices/remote/wire/tls.h"
#include "remote/remote.h"

#include <asio/io_context.hpp>
#include <linux/filter.h>

#include <list>

namespace weft::test {
namespace {

/// Follows the TLS records of one direction, as someone without the key sees them.
struct RecordCounter {
  /// A KeyUpdate is 5 bytes, with the content type and the tag. Every frame of Weft's is longer.
  static constexpr size_t headerBytes = 5, keyUpdateBytes = 5 + 1 + 16;

  void take(std::string_view bytes) {
    while (!bytes.empty()) {
      size_t skipped = std::min(bodyLeft, bytes.size());
      bodyLeft -= skipped;
      bytes.remove_prefix(skipped);
      for (; !bytes.empty() && header.size() < headerBytes; bytes.remove_prefix(1)) header.push_back(bytes.front());
      if (header.size() < headerBytes) return;
      bodyLeft = header[3] << 8 | header[4];
      header.clear();
      updates += bodyLeft == keyUpdateBytes;
      run = bodyLeft == keyUpdateBytes ? 0 : run + 1;
      longestRun = std::max(longestRun.load(), run);
    }
  }

  std::vector<uint8_t> header;
  size_t bodyLeft = 0, run = 0;
  std::atomic<size_t> updates = 0, longestRun = 0;
};

TEST_F(Remote, EveryConnectionUpdatesItsKeysInBothDirections) {
  // The first key's run also counts the records of the handshakes.
  constexpr size_t records = remote::limits::recordsPerKey, handshakeRecords = 20;
  std::list<RecordCounter> counters;
  LocalServer first(folder.path()), second(folder.path());
  Relay relay(second.port(), {}, [&] { return std::bind_front(&RecordCounter::take, &counters.emplace_back()); });
  std::vector<cl::Device> devices = connect({first.port(), relay.port()});
  cl::Context context(devices);
  cl::CommandQueue one(context, devices.at(0)), other(context, devices.at(1));

  // Full records between the client and a worker, in both directions at once.
  const Ints values = countFrom(0, 2 << 20);
  const size_t bytes = values.size() * sizeof(int);
  cl::Buffer source = bufferOf(context, values), target(context, 0, bytes);
  for (size_t sent = 0; sent <= records * SSL3_RT_MAX_PLAIN_LENGTH; sent += bytes) {
    cl::CommandQueue writer(context, devices.at(1));
    writer.enqueueWriteBuffer(target, CL_FALSE, 0, bytes, values.data());
    ASSERT_TRUE(contentsOf(other, source) == values);
    writer.finish();
  }
  EXPECT_TRUE(contentsOf(other, target) == values);

  // Short records between two workers, since replies are never long there.
  cl::Buffer passed(context, 0, sizeof(int));
  for (int round = 0; round <= int{records}; ++round) {
    cl::Event filled;
    one.enqueueFillBuffer(passed, round, 0, sizeof(int), nullptr, &filled);
    std::vector waits{filled};
    int arrived = -1;
    other.enqueueReadBuffer(passed, CL_TRUE, 0, sizeof(int), &arrived, &waits);
    ASSERT_EQ(arrived, round);
  }

  ASSERT_EQ(relay.traffic().size(), 2) << "a connection broke, and was replaced";
  for (const RecordCounter &counter : counters) {
    EXPECT_GE(counter.updates, 1);
    EXPECT_LE(counter.longestRun, records + handshakeRecords);
  }
}

/// Writes more than the kernel buffers to a peer that reads none of it. Gives the write's result, if it ends in `time`.
std::optional<std::error_code> writeToAPeerThatDoesNotRead(bool hasVanished, std::chrono::seconds time) {
  using remote::Socket, remote::TlsSocket;
  asio::io_context context;
  asio::ip::tcp::acceptor acceptor(context, {asio::ip::address_v4::loopback(), 0});
  Socket socket(context);
  socket.connect(acceptor.local_endpoint());
  auto writer = std::make_shared<TlsSocket>(std::move(socket), remote::Key{}),
       peer = std::make_shared<TlsSocket>(acceptor.accept(), remote::Key{});
  writer->secure(TlsSocket::Side::Client, [](std::error_code error, size_t) { EXPECT_FALSE(error); });
  peer->secure(TlsSocket::Side::Server, [](std::error_code error, size_t) { EXPECT_FALSE(error); });
  context.run();
  if (hasVanished) {
    sock_filter dropAll = BPF_STMT(BPF_RET | BPF_K, 0);
    sock_fprog filter{1, &dropAll};
    EXPECT_EQ(setsockopt(peer->socket().native_handle(), SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter), 0);
  }
  std::optional<std::error_code> result;
  std::string bytes(32 << 20, 'x');
  writer->closeIfSilentFor(300ms);
  writer->write(bytes, [&](std::error_code error, size_t) { result = error; });
  context.restart();
  context.run_for(time);
  return result;
}

TEST(Tls, APeerThatVanishesWithBytesUnderWayIsGivenUp) {
  EXPECT_TRUE(writeToAPeerThatDoesNotRead(true, 60s).value_or(std::error_code()));
}

TEST(Tls, APeerThatADebuggerHoldsIsKept) { EXPECT_FALSE(writeToAPeerThatDoesNotRead(false, 2s).has_value()); }

} // namespace
} // namespace weft::test
