#include "api/contract.h"

#include <random>

namespace weft::test {
namespace {

using testing::Each;
using Waits = std::vector<cl::Event>;

TEST_P(TwoDevices, ABufferFollowsKernelsBackAndForth) {
  cl::Kernel step =
      kernel("kernel void test(global int *x, int n) { x[get_global_id(0)] = x[get_global_id(0)] * 2 + n; }");
  std::array queues{cl::CommandQueue(context, devices[0], CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
                    cl::CommandQueue(context, devices[1], CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)};
  cl::Buffer data = buffer(Ints(1000, 1));
  Waits last;
  int expected = 1;
  for (int round = 0; round < 12; ++round) {
    cl::Event done;
    setArguments(step, data, round);
    queues[round % 2].enqueueNDRangeKernel(step, cl::NullRange, 1000, cl::NullRange, &last, &done);
    last = {done};
    expected = expected * 2 + round;
  }
  last[0].wait();
  EXPECT_THAT(read(data), Each(expected));
}

TEST_P(TwoDevices, TheOrderOfExecutionDecidesWhichBytesAreNewest) {
  cl::CommandQueue other(context, devices[1]);
  cl::Buffer source = buffer({1}), target = buffer({0});
  cl::UserEvent gate(context);
  Waits waits{gate};
  queue.enqueueCopyBuffer(source, target, 0, 0, 4, &waits);
  other.enqueueFillBuffer(source, 2, 0, 4);
  other.finish();
  gate.setStatus(CL_COMPLETE);
  EXPECT_EQ(read(target), Ints{2});
}

TEST_P(TwoDevices, SubBuffersWrittenAtOnceStayCoherentWithTheirParent) {
  cl::Kernel add = kernel("kernel void test(global int *x) { x[get_global_id(0)] += 100; }");
  cl::CommandQueue other(context, devices[1]);
  cl::Buffer parent = buffer(countFrom(0, 64)), low = subBuffer(parent, 0, 128), high = subBuffer(parent, 128, 128);
  add.setArg(0, low);
  queue.enqueueNDRangeKernel(add, cl::NullRange, 32);
  add.setArg(0, high);
  other.enqueueNDRangeKernel(add, cl::NullRange, 32);
  other.finish();
  EXPECT_EQ(read(parent), countFrom(100, 64));
}

TEST_P(TwoDevices, MigrationKeepsTheContents) {
  cl::CommandQueue other(context, devices[1]);
  cl::Buffer data = buffer({0, 1});
  other.enqueueFillBuffer(data, 5, 0, 4);
  other.enqueueMigrateMemObjects({data}, CL_MIGRATE_MEM_OBJECT_HOST);
  other.finish();
  queue.enqueueMigrateMemObjects({data}, 0);
  EXPECT_EQ(read(data), (Ints{5, 1}));
  EXPECT_CODE(CL_INVALID_VALUE, queue.enqueueMigrateMemObjects({data}, 1 << 7));
}

TEST_P(TwoDevices, EachDeviceHasItsOwnBuild) {
  cl::Program program(context, "kernel void test(global int *out) { *out = VALUE; }");
  program.build(devices[0], "-DVALUE=1");
  EXPECT_CODE(CL_BUILD_PROGRAM_FAILURE, program.build(devices[1]));
  EXPECT_EQ(resultOf(program), Ints{1});
  EXPECT_THAT(program.getInfo<CL_PROGRAM_BINARY_SIZES>(), testing::ElementsAre(testing::Gt(0), 0));
  queue = cl::CommandQueue(context, devices[1]);
  EXPECT_CODE(CL_INVALID_PROGRAM_EXECUTABLE, resultOf(program));
  program.build(devices[1], "-DVALUE=2");
  EXPECT_EQ(resultOf(program), Ints{2});
}

TEST_P(TwoDevices, RandomCommandsMatchASequentialModel) {
  constexpr size_t half = 128;
  std::seed_seq seed{7};
  std::mt19937 random(seed);
  std::array queues{queue, cl::CommandQueue(context, devices[1]),
                    cl::CommandQueue(context, devices[1], CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)};
  Ints model = countFrom(0, 2 * half);
  cl::Buffer data = buffer(model);
  Waits last;
  for (int round = 0; round < 2000; ++round) {
    cl::CommandQueue &chosen = queues[random() % queues.size()];
    size_t count = 1 + random() % 40, side = random() % 2;
    size_t to = side * half + random() % (half - count), from = (1 - side) * half + random() % (half - count);
    cl::Event done;
    if (auto action = random() % 8; action < 3) {
      chosen.enqueueFillBuffer(data, round, to * 4, count * 4, &last, &done);
      std::fill_n(&model[to], count, round);
    } else if (action < 7) {
      chosen.enqueueCopyBuffer(data, data, from * 4, to * 4, count * 4, &last, &done);
      std::copy_n(&model[from], count, &model[to]);
    } else {
      auto *mapped = static_cast<int *>(
          chosen.enqueueMapBuffer(data, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, to * 4, count * 4, &last));
      ASSERT_TRUE(std::equal(mapped, mapped + count, &model[to])) << round;
      *mapped = model[to] = -round;
      chosen.enqueueUnmapMemObject(data, mapped, nullptr, &done);
    }
    last = {done};
  }
  last[0].wait();
  EXPECT_EQ(read(data), model);
}

} // namespace
} // namespace weft::test
