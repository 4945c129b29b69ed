#include "api/contract.h"
#include "harness/command_buffer.h"

namespace weft::test {
namespace {

using testing::Each;

const std::string scaleAndAdd =
    "kernel void test(global int *x, int a, int b) { x[get_global_id(0)] = x[get_global_id(0)] * a + b; }";

TEST_P(Contract, EveryKindOfCommandIsReplayedManyTimesOnNewInput) {
  cl::Buffer input(context, 0, 64), work(context, 0, 64), output(context, 0, 64);
  cl::ImageFormat format(CL_R, CL_SIGNED_INT32);
  cl::Image2D first(context, 0, format, 4, 4), second(context, 0, format, 4, 4);
  cl::Kernel step = kernel(scaleAndAdd);
  const size_t origin[] = {0, 0, 0}, secondRow[] = {0, 1, 0}, all[] = {4, 4, 1}, row[] = {4, 1, 1},
               column[] = {4, 4, 1};
  const cl_int4 colour{{-1}};

  CommandBuffer commands({queue});
  const Extensions &api = extensions();
  commands.copy(input, work, 0, 0, 64);
  setArguments(step, work, 2, 1);
  commands.launch(step, 16);
  setArguments(step, output, 0, 0);
  commands.record(api.clCommandCopyBufferToImageKHR, {}, work(), first(), 0, origin, all);
  commands.record(api.clCommandFillImageKHR, {}, first(), &colour, secondRow, row);
  commands.record(api.clCommandCopyImageKHR, {}, first(), second(), origin, origin, all);
  commands.barrier();
  commands.record(api.clCommandCopyImageToBufferKHR, {}, second(), output(), origin, all, 0);
  commands.record(api.clCommandCopyBufferRectKHR, {}, input(), output(), origin, origin, column, 4, 0, 16, 0);
  commands.fill(output, 9, 60, 4);
  commands.finalize();

  for (int round = 0; round < 20; ++round) {
    Ints values = countFrom(round, 16), expected;
    queue.enqueueWriteBuffer(input, CL_TRUE, 0, 64, values.data());
    commands.enqueue();
    for (int index = 0; index < 16; ++index)
      expected.push_back(index == 15      ? 9
                         : index % 4 == 0 ? values[index / 4]
                         : index / 4 == 1 ? -1
                                          : 2 * values[index] + 1);
    ASSERT_EQ(read(output), expected) << round;
  }
}

TEST_P(Contract, SyncPointsAndBarriersOrderAnOutOfOrderBufferOfLongAndShortCommands) {
  constexpr size_t items = 1 << 16;
  queue = cl::CommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl::Kernel step = kernel(scaleAndAdd);
  CommandBuffer commands({queue});
  std::vector<cl::Buffer> chains;
  cl::Buffer ends(context, 0, 40);
  for (int chain = 0; chain < 10; ++chain) {
    size_t size = chain % 4 ? 16 : items;
    cl_sync_point_khr point = commands.fill(chains.emplace_back(context, 0, size * 4), chain, 0, size * 4);
    for (int factor : {3, 5}) {
      setArguments(step, chains.back(), factor, 1);
      point = commands.launch(step, size, {{point}}).point;
    }
  }
  commands.barrier();
  for (int chain = 0; chain < 10; ++chain) commands.copy(chains[chain], ends, 60, chain * 4, 4);
  commands.finalize();
  for (int round = 0; round < 3; ++round) {
    commands.enqueue().wait();
    EXPECT_EQ(read(ends), (Ints{6, 21, 36, 51, 66, 81, 96, 111, 126, 141}));
    EXPECT_THAT(read(chains[4]), Each(66));
  }
}

TEST_P(Contract, AReplayTakesOnePlaceInASubstituteQueueAndIsTimed) {
  cl::Buffer data = buffer({1});
  cl::Kernel step = kernel(scaleAndAdd);
  setArguments(step, data, 10, 0);
  CommandBuffer commands({queue}), empty({queue});
  commands.launch(step, 1);
  commands.finalize();
  empty.finalize();

  queue = cl::CommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE);
  cl::UserEvent gate(context);
  empty.enqueue({gate}, {queue});
  queue.enqueueFillBuffer(data, 2, 0, 4);
  cl::Event replay = commands.enqueue({}, {queue});
  EXPECT_GT(statusOf(replay), CL_RUNNING);
  gate.setStatus(CL_COMPLETE);
  EXPECT_EQ(read(data), Ints{20});
  EXPECT_EQ(replay.getInfo<CL_EVENT_COMMAND_TYPE>(), CL_COMMAND_COMMAND_BUFFER_KHR);
  EXPECT_EQ(replay.getInfo<CL_EVENT_COMMAND_QUEUE>()(), queue());
  EXPECT_LE(replay.getProfilingInfo<CL_PROFILING_COMMAND_SUBMIT>(),
            replay.getProfilingInfo<CL_PROFILING_COMMAND_START>());
  EXPECT_LT(replay.getProfilingInfo<CL_PROFILING_COMMAND_START>(), replay.getProfilingInfo<CL_PROFILING_COMMAND_END>());
}

TEST_P(Contract, RecordedKernelsPrintInOrderAndReachSharedMemory) {
  cl::Kernel print = kernel(R"(kernel void test(int n) { printf("%d;", n); })");
  CommandBuffer commands({queue});
  for (int n : {1, 2}) {
    print.setArg(0, n);
    commands.launch(print, 1);
  }
  auto *shared = static_cast<int *>(clSVMAlloc(context(), 0, 8, 0));
  if (const int value = 5; shared) {
    commands.record(extensions().clCommandSVMMemFillKHR, {}, shared, &value, 4, 4);
    commands.record(extensions().clCommandSVMMemcpyKHR, {}, shared + 1, shared, 4);
  }
  commands.finalize();
  testing::internal::CaptureStdout();
  commands.enqueue();
  commands.enqueue().wait();
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "1;2;1;2;");
  if (!shared) return;
  queue.enqueueMapSVM(shared, CL_TRUE, CL_MAP_READ, 8);
  EXPECT_EQ(shared[1], 5);
  queue.enqueueUnmapSVM(shared);
  queue.finish();
  clSVMFree(context(), shared);
}

TEST_P(Contract, RefusedRecordingsLeaveTheBufferAsItWas) {
  cl::Buffer data = buffer({0, 0});
  cl::CommandQueue stranger(context, device), foreign(cl::Context(device), device);
  CommandBuffer commands({queue});
  cl_sync_point_khr point = commands.fill(data, 1, 0, 4);
  for (cl_sync_point_khr unknown : {point + 1, point - 1})
    EXPECT_CODE(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, commands.fill(data, 2, 4, 4, {{unknown}}));
  EXPECT_CODE(CL_INVALID_CONTEXT, commands.fill(data, 2, 4, 4, {.queue = foreign()}));
  EXPECT_CODE(CL_INVALID_COMMAND_QUEUE, commands.fill(data, 2, 4, 4, {.queue = stranger()}));
  EXPECT_CODE(CL_INVALID_VALUE, commands.fill(data, 2, 4, 8));
  EXPECT_CODE(CL_INVALID_KERNEL_ARGS, commands.launch(kernel(scaleAndAdd), 1));
  EXPECT_CODE(CL_INVALID_OPERATION, commands.enqueue());
  EXPECT_CODE(CL_INVALID_CONTEXT, CommandBuffer({queue, foreign}));
  commands.finalize();
  EXPECT_CODE(CL_INVALID_OPERATION, commands.fill(data, 2, 4, 4));
  EXPECT_CODE(CL_INVALID_OPERATION, commands.finalize());
  EXPECT_CODE(CL_INVALID_CONTEXT, commands.enqueue({}, {foreign}));
  commands.enqueue();
  EXPECT_EQ(read(data), (Ints{1, 0}));
  EXPECT_THAT(messages(), testing::HasSubstr("clCommandFillBufferKHR"));
}

TEST_P(Contract, APendingReplayOutlivesItsKernelItsBuffersAndItsCommandBuffer) {
  cl::Buffer result = buffer({0});
  cl::UserEvent gate(context);
  {
    cl::Buffer data = buffer({4});
    cl::Kernel step = kernel(scaleAndAdd);
    setArguments(step, data, 10, 2);
    CommandBuffer commands({queue});
    commands.launch(step, 1);
    commands.copy(data, result, 0, 0, 4);
    commands.finalize();
    commands.enqueue({gate});
  }
  gate.setStatus(CL_COMPLETE);
  EXPECT_EQ(read(result), Ints{42});
}

TEST_P(Contract, AnUpdateChangesLaterReplaysAndNotPendingOnes) {
  cl::Buffer data = buffer(Ints(4, 1)), other = buffer(Ints(4, 1));
  cl::Kernel step = kernel(scaleAndAdd);
  setArguments(step, data, 10, 1);
  CommandBuffer commands({queue}, CL_COMMAND_BUFFER_MUTABLE_KHR | CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR);
  cl_mutable_command_khr command = commands.launch(step, 4).command;
  commands.finalize();
  cl::UserEvent gate(context);
  commands.enqueue({gate});
  commands.setArgument(command, 2, 2);
  commands.enqueue();
  const size_t none = 0, one = 1, two = 2;
  commands.update({{.command = command, .global_work_size = &none}});
  commands.enqueue();
  commands.update({{.command = command, .global_work_offset = &one}, {.command = command, .global_work_size = &two}});
  commands.setArgument(command, 0, other());
  commands.enqueue();
  gate.setStatus(CL_COMPLETE);
  EXPECT_THAT(read(data), Each(112));
  EXPECT_EQ(read(other), (Ints{1, 12, 12, 1}));
}

TEST_P(Contract, ArgumentsMayComeAfterFinalizingAndARefusedUpdateChangesNothing) {
  cl::Buffer data = buffer({1, 1});
  cl::Kernel step = kernel(scaleAndAdd);
  setArguments(step, data, 10);
  CommandBuffer commands({queue}, CL_COMMAND_BUFFER_MUTABLE_KHR), fixed({queue});
  const cl_properties onlyArguments[] = {CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, CL_MUTABLE_DISPATCH_ARGUMENTS_KHR,
                                         0};
  cl_mutable_command_khr command = commands.launch(step, 1, {}, onlyArguments).command;
  EXPECT_CODE(CL_INVALID_OPERATION, commands.setArgument(command, 2, 3));
  commands.finalize();
  EXPECT_EQ(commands.state(), CL_COMMAND_BUFFER_STATE_FINALIZED_KHR);
  EXPECT_CODE(CL_INVALID_OPERATION, commands.enqueue());
  commands.setArgument(command, 2, 3);
  EXPECT_EQ(commands.state(), CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR);

  step.setArg(2, 0);
  cl_mutable_command_khr foreign = fixed.launch(step, 1).command;
  fixed.finalize();
  const size_t two = 2;
  const int seven = 7;
  const cl_mutable_dispatch_value_weft argument{2, sizeof seven, &seven};
  const cl_mutable_dispatch_config_weft good{.command = command, .num_args = 1, .arg_list = &argument};
  EXPECT_CODE(CL_INVALID_OPERATION, commands.update({good, {.command = command, .global_work_size = &two}}));
  EXPECT_CODE(CL_INVALID_MUTABLE_COMMAND_KHR, commands.update({good, {.command = foreign}}));
  EXPECT_CODE(CL_INVALID_ARG_SIZE, commands.setArgument(command, 2, two));
  EXPECT_CODE(CL_INVALID_OPERATION, fixed.setArgument(foreign, 2, 3));
  commands.enqueue();
  EXPECT_EQ(read(data), (Ints{13, 1}));
}

TEST_P(TwoDevices, OneCommandBufferSpansBothAndCanBeRemapped) {
  cl::CommandQueue other(context, devices[1], CL_QUEUE_PROFILING_ENABLE);
  cl::Buffer whole = buffer(Ints(64)), data = subBuffer(whole, 128, 16), result = buffer({0, 0});
  cl::Kernel step = kernel(scaleAndAdd);
  CommandBuffer commands({queue, other}, CL_COMMAND_BUFFER_MUTABLE_KHR);
  EXPECT_CODE(CL_INVALID_COMMAND_QUEUE, commands.barrier());
  cl_sync_point_khr filled = commands.fill(data, 3, 4, 12, {.queue = queue()});
  setArguments(step, data, 10, 1);
  auto [computed, command] = commands.launch(step, 4, {{filled}, other()});
  commands.copy(data, result, 8, 4, 4, {{computed}, queue()});
  commands.finalize();
  commands.enqueue();
  other.finish();
  EXPECT_EQ(read(result), (Ints{0, 31}));
  EXPECT_CODE(CL_INVALID_DEVICE, commands.enqueue({}, {other, queue}));
  EXPECT_CODE(CL_INCOMPATIBLE_COMMAND_QUEUE_KHR, CommandBuffer({queue, other}, CL_COMMAND_BUFFER_DEVICE_SIDE_SYNC_KHR));

  for (int added = 2; const cl::CommandQueue &second : {queue, other}) {
    cl_mutable_command_khr copied = command;
    CommandBuffer remapped = commands.remap({other, second}, &copied);
    remapped.setArgument(copied, 2, added);
    cl::Event replay = remapped.enqueue();
    replay.wait();
    EXPECT_EQ(read(result), (Ints{0, 30 + added++}));
    EXPECT_LT(replay.getProfilingInfo<CL_PROFILING_COMMAND_START>(),
              replay.getProfilingInfo<CL_PROFILING_COMMAND_END>());
  }
  commands.enqueue();
  EXPECT_EQ(read(result), (Ints{0, 31}));
}

TEST_P(Contract, ARecordingGoesOnAfterAllTheQueuesThatARemapHasMerged) {
  const cl::CommandQueue other(context, device);
  const cl::Buffer first = buffer({0}), second = buffer({0}), out = buffer({0});
  const CommandBuffer commands({queue, other});
  for (int value = 1; value <= 5; ++value) commands.fill(first, value, 0, sizeof(int), {.queue = queue()});
  commands.fill(second, 9, 0, sizeof(int), {.queue = other()});
  const CommandBuffer merged = commands.remap({queue}, nullptr, true);
  merged.copy(first, out, 0, 0, sizeof(int));
  merged.finalize();
  merged.enqueue().wait();
  EXPECT_EQ(read(out), Ints{5});
}

} // namespace
} // namespace weft::test
