// What crosses the network, and which way.
#include "harness/command_buffer.h"
#include "remote/remote.h"

namespace weft::test {
namespace {

constexpr size_t largeCount = 3'000'001, largeBytes = largeCount * sizeof(int);

struct TwoServers : Remote {
  /// Adds to a large buffer on one server and then on the other. Returns the bytes that the client got meanwhile.
  uint64_t passOn(const std::vector<cl::Device> &devices) const {
    cl::Context context(devices);
    cl::CommandQueue one(context, devices.at(0)), other(context, devices.at(1));
    cl::Buffer data = bufferOf(context, countFrom(0, largeCount));
    cl::Kernel add = kernelOf(context, addOne, data);
    for (const cl::CommandQueue &queue : {one, other, one}) launch(queue, add, largeCount).wait();
    uint64_t received = toFirst.traffic().at(0).second + toSecond.traffic().at(0).second;
    EXPECT_TRUE(contentsOf(other, data) == countFrom(3, largeCount));
    return received;
  }

  LocalServer first{folder.path()}, second{folder.path()};
  Relay toFirst{first.port()}, toSecond{second.port()};
};

TEST_F(TwoServers, PassABufferDirectly) {
  EXPECT_LT(passOn(connect({toFirst.port(), toSecond.port()})), largeBytes / 100);
}

TEST_F(TwoServers, ThatCannotReachEachOtherPassItThroughTheClient) {
  std::vector<cl::Device> devices = connect({toFirst.port(), toSecond.port()});
  for (Relay *relay : {&toFirst, &toSecond}) relay->setRefusing(true);
  EXPECT_GT(passOn(devices), 2 * largeBytes);
}

/// The servers' own link goes down when `bytesUntilLoss` have passed the second server's relay.
struct LinkBetweenServers : Remote {
  void tap(std::string_view bytes) {
    if (bytesUntilLoss <= 0) return;
    bytesUntilLoss -= bytes.size();
    if (bytesUntilLoss <= 0) loseLink();
  }

  void loseLink() {
    toSecond.setRefusing(true);
    toSecond.cut(1);
  }

  std::atomic<int64_t> bytesUntilLoss = 0;
  LocalServer first{folder.path()}, second{folder.path(), {"--grace", "1"}};
  Relay toSecond{second.port(), {}, [this] { return std::bind_front(&LinkBetweenServers::tap, this); }};
  std::vector<cl::Device> devices = connect({first.port(), toSecond.port()});
  cl::Context context{devices};
  cl::CommandQueue one{context, devices.at(0)}, other{context, devices.at(1)};
};

TEST_F(LinkBetweenServers, IsReplacedByTheClientInTheMidstOfATransfer) {
  // More than can be under way at once.
  constexpr size_t count = 2 * largeCount;
  cl::Buffer data = bufferOf(context, countFrom(0, count));
  cl::Kernel add = kernelOf(context, addOne, data);
  launch(one, add, count).wait();
  bytesUntilLoss = 1 << 20;
  for (const cl::CommandQueue &queue : {other, one, other}) launch(queue, add, count).wait();
  EXPECT_LE(bytesUntilLoss, 0);
  EXPECT_TRUE(contentsOf(other, data) == countFrom(4, count));
}

TEST_F(LinkBetweenServers, IsReplacedByTheClientIfItWasLostWhileIdle) {
  cl::Buffer data = bufferOf(context, {1});
  launch(one, kernelOf(context, addOne, data), 1).wait();
  loseLink();
  std::this_thread::sleep_for(1500ms);
  EXPECT_EQ(contentsOf(other, data), Ints{2});
}

TEST_F(TwoServers, FailATransferWhoseTargetHasDiedAndKeepItsSource) {
  std::vector<cl::Device> devices = connect({first.port(), second.port()});
  cl::Context context(devices);
  cl::CommandQueue one(context, devices.at(0)), other(context, devices.at(1));
  cl::Buffer data = bufferOf(context, countFrom(0, largeCount));
  launch(one, kernelOf(context, addOne, data), largeCount).wait();
  kill(second.workers().at(0), SIGKILL);
  EXPECT_CODE(CL_OUT_OF_RESOURCES, contentsOf(other, data));
  EXPECT_TRUE(contentsOf(one, data) == countFrom(1, largeCount));
}

TEST_F(TwoServers, KeepACopyWhoseOriginalHasDied) {
  std::vector<cl::Device> devices = connect({first.port(), second.port()}, "cpu remote");
  cl::Context context(devices);
  cl::CommandQueue local(context, devices.at(0)), one(context, devices.at(1)), other(context, devices.at(2));
  cl::Buffer data = bufferOf(context, {1});
  launch(one, kernelOf(context, addOne, data), 1).wait();
  EXPECT_EQ(contentsOf(other, data), Ints{2});
  kill(first.workers().at(0), SIGKILL);
  EXPECT_CODE(CL_OUT_OF_RESOURCES, contentsOf(local, data));
  EXPECT_EQ(contentsOf(local, data), Ints{2});
}

TEST_F(TwoServers, FollowPointersThroughSharedMemory) {
  std::vector<cl::Device> devices = connect({first.port(), second.port()}, "cpu remote");
  cl::Context context(devices);
  cl::CommandQueue queue(context, devices.at(1));
  auto *link = static_cast<int **>(clSVMAlloc(context(), 0, sizeof(int *), 0));
  auto *value = static_cast<int *>(clSVMAlloc(context(), 0, sizeof(int), 0));
  ASSERT_TRUE(link && value);
  queue.enqueueMapSVM(link, CL_TRUE, CL_MAP_WRITE, sizeof *link);
  *link = value;
  queue.enqueueUnmapSVM(link);
  const int start = 40;
  check(clEnqueueSVMMemFill(queue(), value, &start, sizeof start, sizeof start, 0, nullptr, nullptr));
  queue.finish();
  cl::Kernel follow = kernelOf(context, "kernel void test(global ulong *link) { ++*(global int *)*link; }", link);
  follow.setSVMPointers(std::vector<void *>{value});
  for (size_t index : {2, 0, 1}) launch({context, devices.at(index)}, follow, 1).wait();
  queue.enqueueMapSVM(value, CL_TRUE, CL_MAP_READ, sizeof *value);
  EXPECT_EQ(*value, 43);
  for (void *block : {static_cast<void *>(link), static_cast<void *>(value)}) clSVMFree(context(), block);
}

TEST_F(Remote, LargeBoxesOfEveryShapeArriveWhole) {
  LocalServer server(folder.path());
  Device remote(connect({server.port()}).at(0));
  using Box = std::array<size_t, 3>;
  for (Box box : {Box{300'001, 2, 2}, Box{1001, 300, 3}, Box{33, 50, 400}}) {
    size_t rowPitch = box[0] + 3, slicePitch = rowPitch * (box[1] + 1), hostRowPitch = box[0] + 1;
    std::vector<char> sent(hostRowPitch * box[1] * box[2]), back(sent.size()), whole(slicePitch * box[2]),
        expected = whole;
    for (size_t row = 0; row < box[1] * box[2]; ++row)
      for (size_t x = 0; x < box[0]; ++x)
        expected[row / box[1] * slicePitch + row % box[1] * rowPitch + x + 2] = sent[row * hostRowPitch + x] =
            (row * 7 + x) % 101;
    cl::Buffer data(remote.context, CL_MEM_COPY_HOST_PTR, whole.size(), whole.data());
    remote.queue.enqueueWriteBufferRect(data, CL_FALSE, Box{2}, Box{}, box, rowPitch, slicePitch, hostRowPitch, 0,
                                        sent.data());
    remote.queue.enqueueReadBufferRect(data, CL_FALSE, Box{2}, Box{}, box, rowPitch, slicePitch, hostRowPitch, 0,
                                       back.data());
    remote.queue.enqueueReadBuffer(data, CL_TRUE, 0, whole.size(), whole.data());
    EXPECT_TRUE(back == sent && whole == expected) << "with rows of " << box[0];
  }
}

TEST_F(Remote, MoreSubBuffersThanTheServerKeepsAllGetTheirLaunch) {
  LocalServer server(folder.path());
  Device remote(connect({server.port()}).at(0));
  constexpr size_t parts = 2500;
  const size_t stride = remote.device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8;
  Ints expected(parts * stride / sizeof(int));
  cl::Buffer whole = bufferOf(remote.context, expected);
  cl::Kernel add = kernelOf(remote.context, addOne, whole);
  for (size_t part = 0; part < parts; ++part) {
    cl_buffer_region region{part * stride, sizeof(int)};
    cl::Buffer window = whole.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region);
    add.setArg(0, window);
    launch(remote.queue, add, 1);
    expected[region.origin / sizeof(int)] = 1;
  }
  EXPECT_TRUE(contentsOf(remote.queue, whole) == expected);
}

TEST_F(Remote, AWriteSendsWhatAnEarlierReadPutInItsMemory) {
  LocalServer server(folder.path());
  Relay relay(server.port(), 2ms);
  Device remote(connect({relay.port()}).at(0));
  for (size_t count : {size_t{10}, largeCount}) {
    Ints host(count);
    cl::Buffer from = bufferOf(remote.context, countFrom(1, count)), to = bufferOf(remote.context, host);
    remote.queue.enqueueReadBuffer(from, CL_FALSE, 0, count * sizeof(int), host.data());
    remote.queue.enqueueMarkerWithWaitList();
    remote.queue.enqueueWriteBuffer(to, CL_FALSE, 0, count * sizeof(int), host.data());
    EXPECT_TRUE(contentsOf(remote.queue, to) == countFrom(1, count));
  }
}

TEST_F(Remote, SmallCommandsOvertakeLargeTransfers) {
  LocalServer server(folder.path());
  Relay relay(server.port(), 10ms);
  Device remote(connect({relay.port()}).at(0));
  cl::CommandQueue other(remote.context);
  std::vector<char> host(200 << 20);
  cl::Buffer large(remote.context, 0, host.size()), small = bufferOf(remote.context, {7});
  for (bool isWrite : {true, false}) {
    cl::Event transfer;
    isWrite ? remote.queue.enqueueWriteBuffer(large, CL_FALSE, 0, host.size(), host.data(), nullptr, &transfer)
            : remote.queue.enqueueReadBuffer(large, CL_FALSE, 0, host.size(), host.data(), nullptr, &transfer);
    remote.queue.flush();
    EXPECT_EQ(contentsOf(other, small), Ints{7});
    EXPECT_GT(transfer.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>(), CL_COMPLETE);
    transfer.wait();
  }
}

TEST_F(Remote, AReplayAndTheBytesBeyondAContentSizeAreNotSent) {
  LocalServer server(folder.path());
  Relay relay(server.port());
  Device remote(connect({relay.port()}).at(0));
  cl::Buffer data = bufferOf(remote.context, Ints(largeCount, 1)), size = bufferOf(remote.context, {8, 0});
  check(extensions().clSetContentSizeBufferPoCL(data(), size()));
  launch(remote.queue, kernelOf(remote.context, addOne, data), 2).wait();
  EXPECT_LT(relay.traffic().at(0).first, largeBytes / 100);

  cl::Buffer counter = bufferOf(remote.context, {0});
  cl::Kernel add = kernelOf(remote.context, addOne, counter);
  CommandBuffer commands({remote.queue});
  for (int index = 0; index < 1000; ++index) commands.launch(add, 1);
  commands.finalize();
  commands.enqueue().wait();
  uint64_t before = relay.traffic().at(0).first;
  commands.enqueue();
  EXPECT_EQ(contentsOf(remote.queue, counter), Ints{2000});
  EXPECT_LT(relay.traffic().at(0).first - before, 1000);
}

} // namespace
} // namespace weft::test
