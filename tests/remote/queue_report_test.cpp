// A command that fails on the server, which goes on.
#include "harness/failures.h"
#include "remote/remote.h"

namespace weft::test {
namespace {

TEST_F(Remote, TheQueueReportsALaunchThatFailedOnTheServer) {
  LocalServer server(folder.path(), {}, {"WEFT_CHECK=1"});
  expectFailuresToBeReported(connect({server.port()}).at(0), "on the server", [](const Device &remote) {
    cl::Kernel wild = kernelOf(remote.context, "kernel void test(ulong at) { *(global int *)at = 1; }", cl_ulong{8});
    return Sabotage{[=](const cl::CommandQueue &queue) { return launch(queue, wild, 1); }};
  });
}

} // namespace
} // namespace weft::test
