// Commands that fail on the server, in a session that goes on.
#include "remote/remote.h"

#include <sys/resource.h>

#include <fstream>
#include <future>

namespace weft::test {
namespace {

/// In checked mode the server's device fails this launch while it runs, a moment after it has begun.
constexpr const char *overrun = R"(kernel void test(global int *x) {
  for (int i = 0; i < 2000000; i++) x[0] = x[0] * 3 + i;
  x[1] = 1;
})";

struct FailingLaunch : Remote {
  LocalServer server{folder.path(), {}, {"WEFT_CHECK=1"}};
  cl::Device device = connect({server.port()}).at(0);
};

TEST_F(FailingLaunch, NamesItsCauseAndStopsWhatWaitsForIt) {
  Listening remote(device);
  cl::Buffer counter = bufferOf(remote.context, {0}), small = bufferOf(remote.context, {0});
  cl::Kernel add = kernelOf(remote.context, addOne, counter), bad = kernelOf(remote.context, overrun, small);
  launch(remote.queue, add, 1).wait();
  cl::Event failed = launch(remote.queue, bad, 1), last;
  std::vector waits{failed};
  for (int index = 0; index < 100; ++index)
    remote.queue.enqueueNDRangeKernel(add, cl::NullRange, 1, cl::NullRange, &waits, &last);
  EXPECT_EQ(finalStatus(last), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_EQ(finalStatus(failed), CL_OUT_OF_RESOURCES);
  EXPECT_THAT(remote.messages(),
              testing::ContainsRegex("on the server, a launch failed: [^\n]*out of bounds[^\n]*\\(error -5\\)\n"));
  EXPECT_EQ(contentsOf(remote.queue, counter), Ints{1});
}

TEST_F(FailingLaunch, FailsNoUnrelatedCommandOfAnOutOfOrderQueue) {
  Listening remote(device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl::Buffer counter = bufferOf(remote.context, {0}), small = bufferOf(remote.context, {0});
  cl::Kernel add = kernelOf(remote.context, addOne, counter), bad = kernelOf(remote.context, overrun, small);
  std::vector earlier{launch(remote.queue, add, 1)};
  earlier[0].wait();
  cl::Event failed = launch(remote.queue, bad, 1), unrelated = launch(remote.queue, add, 1), marker;
  remote.queue.enqueueMarkerWithWaitList(&earlier, &marker);
  EXPECT_EQ(finalStatus(unrelated), CL_COMPLETE);
  EXPECT_EQ(finalStatus(marker), CL_COMPLETE);
  EXPECT_EQ(finalStatus(failed), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(contentsOf(remote.queue, counter), Ints{2});
}

TEST_F(FailingLaunch, LeavesItsImageUsable) {
  Listening remote(device);
  Ints pixels(8, 7);
  cl::Image3D image(remote.context, CL_MEM_COPY_HOST_PTR, {CL_R, CL_SIGNED_INT32}, 2, 2, 2, 0, 0, pixels.data());
  cl::Buffer out = bufferOf(remote.context, {0});
  cl::Kernel read = kernelOf(remote.context, R"(kernel void test(read_only image3d_t image, global int *x, int at) {
    x[at] = read_imagei(image, (int4)0).x;
  })",
                             image, out, 1);
  EXPECT_EQ(finalStatus(launch(remote.queue, read, 1)), CL_OUT_OF_RESOURCES);
  read.setArg(2, 0);
  cl::CommandQueue other(remote.context);
  launch(other, read, 1);
  EXPECT_EQ(contentsOf(other, out), Ints{7});
}

TEST_F(Remote, AKernelThatTheServerCannotCompileAtItsLaunchNamesTheCause) {
  std::filesystem::path compiler = folder.write("weftc", "#!/bin/sh\nexit 1\n");
  std::filesystem::permissions(compiler, std::filesystem::perms::owner_all);
  LocalServer server(folder.path(), {}, {"WEFT_COMPILER=" + compiler.string(), "WEFT_CACHE_MB=0"});
  Listening remote(connect({server.port()}).at(0));
  cl::Buffer data = bufferOf(remote.context, {3});
  EXPECT_LT(finalStatus(launch(remote.queue, kernelOf(remote.context, addOne, data), 1)), 0);
  EXPECT_THAT(remote.messages(), testing::ContainsRegex("on the server, a launch failed: [^\n]*(compiler|weftc)"));
  EXPECT_EQ(contentsOf(remote.queue, data), Ints{3});
}

TEST_F(Remote, OtherCommandsGoOnWhileTheServerCompiles) {
  // It starts once the file "go" is there.
  std::filesystem::path compiler = folder.write(
      "weftc", "#!/bin/sh\ncd \"$(dirname \"$0\")\"\ntouch started\n"
               "for i in $(seq 3000); do [ -e go ] && exec '" +
                   (std::filesystem::path(WEFTD).parent_path() / "weftc").string() + "' \"$@\"; sleep 0.01; done\n");
  std::filesystem::permissions(compiler, std::filesystem::perms::owner_all);
  LocalServer server(folder.path(), {}, {"WEFT_COMPILER=" + compiler.string(), "WEFT_CACHE_MB=0"});
  Listening remote(connect({server.port()}).at(0));
  cl::CommandQueue other(remote.context);
  cl::Buffer data = bufferOf(remote.context, {3}), unrelated = bufferOf(remote.context, {7});
  EXPECT_EQ(contentsOf(other, unrelated), Ints{7});
  std::future<Ints> built = std::async(std::launch::async, [&] {
    launch(remote.queue, kernelOf(remote.context, addOne, data), 1);
    return contentsOf(remote.queue, data);
  });
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(folder.path() / "started"); }));
  other.enqueueFillBuffer(unrelated, 8, 0, sizeof(int));
  EXPECT_EQ(contentsOf(other, unrelated), Ints{8});
  EXPECT_EQ(built.wait_for(0s), std::future_status::timeout);
  folder.write("go", "");
  EXPECT_EQ(built.get(), Ints{4});
}

TEST_F(Remote, ABufferThatTheServerCannotAllocateFailsEachUseWithTheCause) {
  LocalServer server(folder.path());
  Listening remote(connect({server.port()}).at(0));
  cl::Buffer small = bufferOf(remote.context, {1}), large(remote.context, 0, 512 << 20);
  cl::Kernel add = kernelOf(remote.context, addOne, small);
  launch(remote.queue, add, 1).wait();
  const rlimit cap{256 << 20, RLIM_INFINITY};
  ASSERT_EQ(prlimit(server.workers().at(0), RLIMIT_DATA, &cap, nullptr), 0);
  add.setArg(0, large);
  EXPECT_LT(finalStatus(launch(remote.queue, add, 1)), 0);
  EXPECT_THAT(remote.messages(), testing::ContainsRegex("on the server, a launch failed: [^\n]*536870912"));
  int value = 0;
  EXPECT_THROW(remote.queue.enqueueReadBuffer(large, CL_TRUE, 0, sizeof value, &value), cl::Error);
  EXPECT_EQ(contentsOf(remote.queue, small), Ints{2});
}

struct FailingVendor : Remote {
  cl::Device serve(const std::string &call) {
    std::string library;
    std::ifstream(OTHER_ICD) >> library;
    server.emplace(folder.path(), std::vector<std::string>(),
                   std::vector<std::string>{"OCL_ICD_VENDORS=" ALTERED_DRIVER, "ALTERED_DRIVER=" + library,
                                            "FAILING_CALL=" + call});
    return connect({server->port()}).at(0);
  }

  std::optional<LocalServer> server;
};

TEST_F(FailingVendor, AWaitThatFailsFailsItsCommand) {
  Listening remote(serve("clWaitForEvents"));
  cl::Buffer data(remote.context, 0, sizeof(int));
  cl::Event fill;
  remote.queue.enqueueFillBuffer(data, 1, 0, sizeof(int), nullptr, &fill);
  EXPECT_EQ(finalStatus(fill), CL_OUT_OF_RESOURCES);
  EXPECT_THAT(remote.messages(),
              HasSubstr("on the server, a fill failed: cannot fill a buffer: the driver gave error -5"));
  remote.queue.enqueueFillBuffer(data, 2, 0, sizeof(int));
  EXPECT_EQ(contentsOf(remote.queue, data), Ints{2});
}

TEST_F(FailingVendor, AFlushThatFailsDoesNotEndTheSession) {
  Listening remote(serve("clFlush"));
  // The first launch of a kernel may be long, so the worker flushes it.
  cl::Buffer data(remote.context, 0, sizeof(int));
  launch(remote.queue, kernelOf(remote.context, "kernel void test(global int *x) { *x = 4; }", data), 1);
  EXPECT_EQ(contentsOf(remote.queue, data), Ints{4});
  EXPECT_THAT(server->log(), HasSubstr("clFlush fails"));
}

} // namespace
} // namespace weft::test
