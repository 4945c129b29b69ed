#include "api/contract.h"

#include <algorithm>

namespace weft::test {
namespace {

#define NEED_PIPES()                                                                                                   \
  if (!device.getInfo<CL_DEVICE_PIPE_SUPPORT>()) GTEST_SKIP()

/// Each work-item notes what it has moved, or -1.
constexpr const char *pipeEnds = R"(
  kernel void put(write_only pipe int out, global int *moved, int first) {
    int value = first + get_global_id(0);
    moved[get_global_id(0)] = write_pipe(out, &value) ? -1 : value;
  }
  kernel void take(read_only pipe int in, global int *moved) {
    int value;
    moved[get_global_id(0)] = read_pipe(in, &value) ? -1 : value;
  })";

Ints packetsAmong(Ints moved) {
  std::erase(moved, -1);
  std::ranges::sort(moved);
  return moved;
}

TEST_P(Contract, AFullPipeRefusesAndLosesNothing) {
  NEED_PIPES();
  const cl::Program program = build(pipeEnds, "-cl-std=CL3.0");
  cl::KernelFunctor<cl::Pipe, cl::Buffer, int> put(program, "put");
  cl::KernelFunctor<cl::Pipe, cl::Buffer> take(program, "take");
  const cl::Pipe pipe(context, sizeof(int), 3001);
  const cl::Buffer moved = buffer(Ints(10'000));
  queue.enqueueMigrateMemObjects({pipe}, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
  // The ring wraps around.
  for (int first : {0, 10'000, 20'000}) {
    put({queue, 10'000}, pipe, moved, first);
    const Ints accepted = packetsAmong(read(moved));
    EXPECT_EQ(accepted.size(), 3001);
    take({queue, 10'000}, pipe, moved);
    EXPECT_EQ(packetsAmong(read(moved)), accepted);
  }
}

TEST_P(TwoDevices, APipeCarriesPacketsFromOneToTheOther) {
  for (const cl::Device &each : devices)
    if (!each.getInfo<CL_DEVICE_PIPE_SUPPORT>()) GTEST_SKIP();
  const cl::Program program = build(pipeEnds, "-cl-std=CL3.0");
  cl::CommandQueue other(context, devices[1]);
  const cl::Pipe pipe(context, sizeof(int), 100);
  const cl::Buffer moved = buffer(Ints(100));
  cl::KernelFunctor<cl::Pipe, cl::Buffer, int>(program, "put")({other, 100}, pipe, moved, 5).wait();
  cl::KernelFunctor<cl::Pipe, cl::Buffer>(program, "take")({queue, 100}, pipe, moved);
  EXPECT_EQ(packetsAmong(read(moved)), countFrom(5, 100));
}

TEST_P(Contract, ReadersAndWritersShareAPipeWhileTheyRun) {
  NEED_PIPES();
  cl::Kernel exchange = kernel(R"(
    kernel void test(write_only pipe int out, read_only pipe int in, global int *seen) {
      int value = get_global_id(0);
      if (value >= 50000 || write_pipe(out, &value) == 0) value = -1;
      if (value >= 0) atomic_inc(&seen[value]);
      if (read_pipe(in, &value) == 0) atomic_inc(&seen[value]);
    })",
                               "-cl-std=CL3.0");
  const cl::Pipe pipe(context, sizeof(int), 37);
  const cl::Buffer seen = buffer(Ints(50'000));
  setArguments(exchange, pipe, pipe, seen);
  queue.enqueueNDRangeKernel(exchange, cl::NullRange, 50'000);
  queue.enqueueNDRangeKernel(exchange, 50'000, 37);
  EXPECT_THAT(read(seen), testing::Each(1));
}

TEST_P(Contract, ReservationsKeepTheirPacketsTogether) {
  NEED_PIPES();
  for (const std::string scope : {"work_group", "sub_group"}) {
    const cl::Program program = build(R"(
      #define JOIN(a, b) a##b
      #define OF(scope, name) JOIN(scope, name)
      kernel __attribute__((intel_reqd_sub_group_size(8))) void put(write_only pipe int out) {
        int value = get_global_id(0);
        reserve_id_t places = OF(SCOPE, _reserve_write_pipe)(out, 8);
        write_pipe(out, places, value % 8, &value);
        OF(SCOPE, _commit_write_pipe)(out, places);
      }
      kernel void test(global int *out, read_only pipe int in) {
        reserve_id_t places = CLK_NULL_RESERVE_ID;
        out[0] = is_valid_reserve_id(places) + is_valid_reserve_id(reserve_read_pipe(in, 81));
        out[1] = get_pipe_num_packets(in), out[2] = get_pipe_max_packets(in);
        places = reserve_read_pipe(in, 80);
        for (int index = 0; index <= 80; ++index) out[3] += read_pipe(in, places, index, &out[4 + index]) != 0;
        commit_read_pipe(in, places);
      })",
                                      "-cl-std=CL3.0 -DSCOPE=" + scope);
    const cl::Pipe pipe(context, sizeof(int), 85);
    const cl::Buffer out = buffer(Ints(84));
    cl::KernelFunctor<cl::Pipe>(program, "put")({queue, 160, scope == "work_group" ? 8 : 32}, pipe);
    cl::KernelFunctor<cl::Buffer, cl::Pipe>(program, "test")({queue, 1}, out, pipe);
    const Ints result = read(out);
    EXPECT_EQ(Ints(result.begin(), result.begin() + 4), (Ints{0, 80, 85, 1}));
    for (auto run = result.begin() + 4; run != result.end(); run += 8)
      EXPECT_EQ(Ints(run, run + 8), countFrom(*run, 8));
  }
}

TEST_P(Contract, APipeIsNeitherABufferNorAnImage) {
  NEED_PIPES();
  EXPECT_CODE(CL_INVALID_PIPE_SIZE, cl::Pipe(context, 0, 4));
  EXPECT_CODE(CL_INVALID_PIPE_SIZE, cl::Pipe(context, 4, 0));
  EXPECT_CODE(CL_MEM_OBJECT_ALLOCATION_FAILURE, cl::Pipe(context, 1024, UINT32_MAX));
  const cl::Pipe pipe(context, 12, 5);
  EXPECT_EQ(pipe.getInfo<CL_PIPE_PACKET_SIZE>(), 12);
  EXPECT_EQ(pipe.getInfo<CL_PIPE_MAX_PACKETS>(), 5);
  EXPECT_EQ(clGetImageInfo(pipe(), CL_IMAGE_WIDTH, 0, nullptr, nullptr), CL_INVALID_MEM_OBJECT);
  cl::Kernel take(build(pipeEnds, "-cl-std=CL2.0"), "take");
  EXPECT_EQ(take.getArgInfo<CL_KERNEL_ARG_TYPE_QUALIFIER>(0), CL_KERNEL_ARG_TYPE_PIPE);
  EXPECT_CODE(CL_INVALID_MEM_OBJECT, take.setArg(0, buffer({0})));
  EXPECT_CODE(CL_INVALID_MEM_OBJECT, take.setArg(1, pipe));
}

} // namespace
} // namespace weft::test
