#include "api/contract.h"

namespace weft::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string addValue = "kernel void test(global int *x, int value) { x[get_global_id(0)] += value; }";

TEST_P(Contract, EachWorkItemOfAnOffsetRangeRunsOnce) {
  cl::Kernel count = kernel(R"(
    kernel void test(global int *hits) {
      size_t x = get_global_id(0) - 5, y = get_global_id(1) - (1L << 33), z = get_global_id(2) - 7;
      hits[(z * get_global_size(1) + y) * get_global_size(0) + x] += get_work_dim();
    })");
  for (cl::NDRange global : {cl::NDRange(1, 1, 1), cl::NDRange(67, 13, 3), cl::NDRange(2, 301, 17)}) {
    cl::Buffer hits = buffer(Ints(global.get()[0] * global.get()[1] * global.get()[2]));
    count.setArg(0, hits);
    queue.enqueueNDRangeKernel(count, {5, size_t{1} << 33, 7}, global);
    EXPECT_THAT(read(hits), Each(3));
  }
}

TEST_P(Contract, GroupsHaveTheGivenSizeHoweverManySizesAreTried) {
  cl::Kernel ids = kernel("kernel void test(global int *x) {"
                          "  x[get_global_id(0)] = get_group_id(0) * 1000 + get_local_id(0); }");
  cl::Buffer out = buffer(Ints(120));
  ids.setArg(0, out);
  for (int size : {1, 2, 3, 8, 24, 40, 120, 2}) {
    queue.enqueueNDRangeKernel(ids, cl::NullRange, 120, size);
    Ints expected(120);
    for (int id = 0; id < 120; ++id) expected[id] = id / size * 1000 + id % size;
    EXPECT_EQ(read(out), expected) << size;
  }
}

TEST_P(Contract, ANullLocalSizeGivesUniformGroups) {
  cl::Kernel check = kernel("kernel void test(global int *x) {"
                            "  x[get_global_id(0)] = get_local_size(0) * get_num_groups(0); }");
  for (int size : {1, 97, 6000}) {
    cl::Buffer out = buffer(Ints(size));
    check.setArg(0, out);
    queue.enqueueNDRangeKernel(check, cl::NullRange, size);
    EXPECT_THAT(read(out), Each(size));
  }
}

TEST_P(Contract, OnlyOpenClC3KernelsMayHaveSmallerGroupsAtTheEdge) {
  std::string source = "kernel void test(global int *x) { x[get_global_id(0)] = get_local_size(0); }";
  cl::Kernel old = kernel(source), modern = kernel(source, "-cl-std=CL3.0");
  cl::Buffer out = buffer(Ints(5));
  old.setArg(0, out);
  modern.setArg(0, out);
  EXPECT_CODE(CL_INVALID_WORK_GROUP_SIZE, queue.enqueueNDRangeKernel(old, cl::NullRange, 5, 3));
  ASSERT_TRUE(device.getInfo<CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT>());
  queue.enqueueNDRangeKernel(modern, cl::NullRange, 5, 3);
  EXPECT_THAT(read(out), ElementsAre(3, 3, 3, 2, 2));
}

TEST_P(Contract, ArgumentsOfEveryKindArrive) {
  cl::Kernel all = kernel(R"(
    typedef struct { char small; int many[100]; } Big;
    kernel void test(global int *out, char c, local char *a, Big big, local long16 *b, constant int *table, int4 v,
                     global int *nothing) {
      local int own[2];
      own[1] = 6, a[2] = 7, b[0] = 8;
      barrier(CLK_LOCAL_MEM_FENCE);
      int values[] = {c, big.many[99], table[1], v.w, !nothing, own[1], a[2], b[0].s0, (size_t)b % 128};
      for (int i = 0; i < 9; i++) out[i] = values[i];
    })");
  struct {
    cl_char small;
    std::array<cl_int, 100> many;
  } big{};
  big.many[99] = 2;
  cl::Buffer out = buffer(Ints(9)), table = buffer({0, 3});
  setArguments(all, out, cl_char{-1}, cl::Local(3), big, cl::Local(128), table, cl_int4{{0, 0, 0, 4}}, cl::Buffer());
  ASSERT_EQ(clEnqueueTask(queue(), all(), 0, nullptr, nullptr), CL_SUCCESS);
  EXPECT_THAT(read(out), ElementsAre(-1, 2, 3, 4, 1, 6, 7, 8, 0));
  EXPECT_GE(all.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device), 131);
}

TEST_P(Contract, ALaunchKeepsItsArgumentsAndCodeWhateverHappensToTheKernel) {
  cl::Buffer sum = buffer({0});
  cl::UserEvent gate(context);
  {
    cl::Kernel add = kernel(addValue);
    std::vector<cl::Event> waits{gate};
    setArguments(add, sum, 1);
    cl::Kernel clone = add.clone();
    queue.enqueueNDRangeKernel(add, cl::NullRange, 1, cl::NullRange, &waits);
    add.setArg(1, 10);
    queue.enqueueNDRangeKernel(add, cl::NullRange, 1);
    queue.enqueueNDRangeKernel(clone, cl::NullRange, 1);
  }
  gate.setStatus(CL_COMPLETE);
  EXPECT_EQ(read(sum), Ints{12});
}

TEST_P(Contract, BadUnsetAndReleasedArgumentsAreRefused) {
  cl::Kernel add = kernel(addValue);
  EXPECT_CODE(CL_INVALID_ARG_INDEX, add.setArg(2, 0));
  EXPECT_CODE(CL_INVALID_ARG_SIZE, add.setArg(1, 0.0));
  EXPECT_CODE(CL_INVALID_ARG_VALUE, add.setArg(1, cl::Local(4)));
  EXPECT_CODE(CL_INVALID_MEM_OBJECT, add.setArg(0, cl_ulong{1234}));
  add.setArg(0, buffer({0}));
  EXPECT_CODE(CL_INVALID_KERNEL_ARGS, queue.enqueueNDRangeKernel(add, cl::NullRange, 1));
  EXPECT_THAT(messages(), HasSubstr("(x) of kernel test is a memory object that has been released"));
  cl::Buffer kept = buffer({0});
  add.setArg(0, kept);
  EXPECT_CODE(CL_INVALID_KERNEL_ARGS, queue.enqueueNDRangeKernel(add, cl::NullRange, 1));
  EXPECT_THAT(messages(), HasSubstr("(value) of kernel test is not set"));
}

TEST_P(Contract, BadRangesAreRefusedAndAnEmptyOneDoesNothing) {
  cl::Kernel add = kernel(addValue);
  cl::Buffer sum = buffer({0});
  setArguments(add, sum, 1);
  size_t limit = device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(), huge = size_t{1} << 32;
  EXPECT_CODE(CL_INVALID_WORK_DIMENSION, queue.enqueueNDRangeKernel(add, cl::NullRange, cl::NullRange));
  EXPECT_CODE(CL_INVALID_GLOBAL_OFFSET, queue.enqueueNDRangeKernel(add, SIZE_MAX, 2));
  EXPECT_CODE(CL_INVALID_GLOBAL_WORK_SIZE, queue.enqueueNDRangeKernel(add, cl::NullRange, {huge, huge}));
  EXPECT_CODE(CL_INVALID_WORK_GROUP_SIZE, queue.enqueueNDRangeKernel(add, cl::NullRange, 1, 0));
  EXPECT_CODE(CL_INVALID_WORK_GROUP_SIZE, queue.enqueueNDRangeKernel(add, cl::NullRange, {limit, 2}, {limit, 2}));
  EXPECT_CODE(CL_INVALID_WORK_ITEM_SIZE, queue.enqueueNDRangeKernel(add, cl::NullRange, 2 * limit, 2 * limit));
  queue.enqueueNDRangeKernel(add, cl::NullRange, {1, 0});
  EXPECT_EQ(read(sum), Ints{0});
}

TEST_P(Contract, ARequiredLocalSizeIsReportedUsedAndEnforced) {
  cl::Kernel fixed = kernel("__attribute__((reqd_work_group_size(3, 1, 1)))"
                            "kernel void test(global int *x) { x[get_global_id(0)] = get_local_id(0); }");
  cl::Buffer out = buffer(Ints(6));
  fixed.setArg(0, out);
  EXPECT_THAT(fixed.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device), ElementsAre(3, 1, 1));
  EXPECT_CODE(CL_INVALID_WORK_GROUP_SIZE, queue.enqueueNDRangeKernel(fixed, cl::NullRange, 6, 2));
  queue.enqueueNDRangeKernel(fixed, cl::NullRange, 6);
  EXPECT_THAT(read(out), ElementsAre(0, 1, 2, 0, 1, 2));
}

TEST_P(Contract, ALocalArgumentMayBeEmpty) {
  cl::Kernel second = kernel("kernel void test(global int *x, local int *a, local int *b) { *b = 7; *x = *b; }");
  cl::Buffer out = buffer({0});
  setArguments(second, out, cl::Local(0), cl::Local(4));
  queue.enqueueNDRangeKernel(second, cl::NullRange, 1);
  EXPECT_EQ(read(out), Ints{7});
}

TEST_P(Contract, TooMuchLocalMemoryIsRefused) {
  cl::Kernel greedy = kernel("kernel void test(local int *a, local int *b) {}");
  setArguments(greedy, cl::Local(SIZE_MAX - 3), cl::Local(8));
  EXPECT_CODE(CL_OUT_OF_RESOURCES, queue.enqueueNDRangeKernel(greedy, cl::NullRange, 1));
  EXPECT_THAT(messages(), HasSubstr("local memory"));
}

TEST_P(Contract, ArgumentInfoNeedsNoOption) {
  cl::Kernel described = kernel("kernel void test(global const float4 *restrict points, uint count) {}");
  EXPECT_EQ(described.getArgInfo<CL_KERNEL_ARG_NAME>(0), "points");
  EXPECT_EQ(described.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(0), "float4*");
  EXPECT_EQ(described.getArgInfo<CL_KERNEL_ARG_TYPE_QUALIFIER>(0),
            CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT);
  EXPECT_EQ(described.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(0), CL_KERNEL_ARG_ADDRESS_GLOBAL);
  EXPECT_EQ(described.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(1), CL_KERNEL_ARG_ADDRESS_PRIVATE);
}

TEST_P(Contract, PrintfFollowsTheOrderOfCommands) {
  cl::Kernel say = kernel(R"(kernel void test(int n) { printf("%s %d;", "line", n); })");
  testing::internal::CaptureStdout();
  for (int line = 0; line < 3; ++line) {
    say.setArg(0, line);
    queue.enqueueNDRangeKernel(say, cl::NullRange, 2);
  }
  queue.finish();
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "line 0;line 0;line 1;line 1;line 2;line 2;");
}

TEST_P(Contract, AtomicsReachTheEndOfAFiveGibibyteBuffer) {
  constexpr size_t size = size_t{5} << 30;
  if (device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>() < size) GTEST_SKIP() << "the device has too little memory";
  cl::Kernel count = kernel("#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
                            "kernel void test(global long *x, ulong at) { atom_add(x + at, 1L << 32); }");
  cl::Buffer large(context, 0, size);
  cl_long sum = 0;
  queue.enqueueWriteBuffer(large, CL_TRUE, size - 8, 8, &sum);
  setArguments(count, large, cl_ulong{size / 8 - 1});
  queue.enqueueNDRangeKernel(count, cl::NullRange, 1000);
  queue.enqueueReadBuffer(large, CL_TRUE, size - 8, 8, &sum);
  EXPECT_EQ(sum, cl_long{1000} << 32);
}

TEST_P(Contract, ANativeKernelGetsHostPointersForBuffersInACopyOfItsArguments) {
  struct Arguments {
    int addend;
    void *data;
  };
  auto add = [](void *given) {
    auto [addend, data] = *static_cast<Arguments *>(given);
    static_cast<int *>(data)[1] += addend;
  };
  cl::Buffer data = buffer({0, 0});
  cl::UserEvent gate(context);
  std::vector<cl::Event> waits{gate};
  queue.enqueueFillBuffer(data, 1, 0, 8, &waits);
  Arguments arguments{10, data()};
  auto enqueue = [&](const void *location) {
    return clEnqueueNativeKernel(queue(), add, &arguments, sizeof arguments, 1, &data(), &location, 0, nullptr,
                                 nullptr);
  };
  bool isReported = device.getInfo<CL_DEVICE_EXECUTION_CAPABILITIES>() & CL_EXEC_NATIVE_KERNEL;
  EXPECT_EQ(enqueue(static_cast<void *>(&arguments.data)), isReported ? CL_SUCCESS : CL_INVALID_OPERATION);
  EXPECT_EQ(enqueue(&arguments + 1), isReported ? CL_INVALID_VALUE : CL_INVALID_OPERATION);
  arguments.addend = 1000;
  gate.setStatus(CL_COMPLETE);
  EXPECT_THAT(read(data), ElementsAre(1, isReported ? 11 : 1));
}

TEST_P(Contract, ArgumentsMayTakeTheStatedSizeAndNoMore) {
  const size_t limit = device.getInfo<CL_DEVICE_MAX_PARAMETER_SIZE>(), size = limit - sizeof(cl_mem);
  const std::string source = "typedef struct { char bytes[SIZE]; } Block;"
                             "kernel void test(global int *out, Block block) { *out = block.bytes[SIZE - 1]; }";
  cl::Kernel largest = kernel(source, "-DSIZE=" + std::to_string(size));
  cl::Buffer out = buffer({0});
  largest.setArg(0, out);
  largest.setArg(1, size, std::string(size, 7).data());
  queue.enqueueNDRangeKernel(largest, cl::NullRange, 1);
  EXPECT_EQ(read(out), Ints{7});

  // Up to 32 KiB, it is for another vendor's compiler to refuse. Only such a device takes no C++.
  const size_t most = offers("cl_ext_cxx_for_opencl") ? limit : std::max<size_t>(limit, 32 << 10);
  cl::Program program(context, source);
  EXPECT_CODE(CL_BUILD_PROGRAM_FAILURE, program.build(("-DSIZE=" + std::to_string(most + 1 - sizeof(cl_mem))).c_str()));
  EXPECT_THAT(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device),
              testing::HasSubstr("kernel 'test' take " + std::to_string(most + 1) + " bytes, and the limit is " +
                                 std::to_string(most)));
}

} // namespace
} // namespace weft::test
