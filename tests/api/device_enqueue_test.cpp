#include "api/contract.h"
#include "harness/command_buffer.h"
#include "harness/spirv.h"

#include <algorithm>

namespace weft::test {
namespace {

using testing::HasSubstr;

#define NEED_DEVICE_QUEUES()                                                                                           \
  if (!device.getInfo<CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES>()) GTEST_SKIP()

const std::string enqueueMacro =
    "#define ENQUEUE(range, ...) enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, range, __VA_ARGS__)\n";

cl::CommandQueue defaultQueue(const cl::Context &context, const cl::Device &device, cl_uint bytes = 1 << 20) {
  const std::array<cl_queue_properties, 5> properties{
      CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT,
      CL_QUEUE_SIZE, bytes, 0};
  return cl::CommandQueue(clCreateCommandQueueWithProperties(context(), device(), properties.data(), nullptr));
}

constexpr const char *recursiveFill = R"(
  void fill(global int *out, int first, int count) {
    if (count <= 16)
      ENQUEUE(ndrange_1D(first, count, count), ^(local void *shared) {
        ((local int *)shared)[get_local_id(0)] = get_global_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[first + count - 1 - get_local_id(0)] += ((local int *)shared)[count - 1 - get_local_id(0)];
      }, 64u);
    else
      ENQUEUE(ndrange_1D(2), ^{ get_global_id(0) ? fill(out, first, count / 2) : fill(out, first + count / 2, count - count / 2); });
  }
  kernel void test(global int *out) { if (get_global_id(0) == 0) fill(out, 0, get_global_size(0)); })";

TEST_P(Contract, ALaunchEndsWithItsLastDescendant) {
  NEED_DEVICE_QUEUES();
  const cl::CommandQueue children = defaultQueue(context, device);
  const cl::Program program = build(enqueueMacro + recursiveFill, "-cl-std=CL2.0");
  EXPECT_EQ(program.getInfo<CL_PROGRAM_KERNEL_NAMES>(), "test");
  EXPECT_EQ(resultOf(program, 4001), countFrom(0, 4001));

  cl::Program stored(context, {device}, program.getInfo<CL_PROGRAM_BINARIES>());
  stored.build();
  cl::Kernel fill(stored, "test");
  const cl::Buffer out = buffer(Ints(50));
  fill.setArg(0, out);
  CommandBuffer commands({queue});
  commands.launch(fill, 50);
  commands.finalize();
  commands.enqueue();
  commands.enqueue();
  EXPECT_EQ(read(out)[49], 2 * 49);
}

TEST_P(Contract, DeviceEventsOrderChildrenWithTheirDescendants) {
  NEED_DEVICE_QUEUES();
  const cl::CommandQueue children = defaultQueue(context, device);
  EXPECT_EQ(resultOf(build(enqueueMacro + R"(
    kernel void test(global int *out) {
      ndrange_t one = ndrange_1D(1);
      clk_event_t gate = create_user_event(), first = CLK_NULL_EVENT, marked;
      *out = is_valid_event(gate) && !is_valid_event(first) && gate != first && get_default_queue() != CLK_NULL_QUEUE;
      ENQUEUE(one, 1, &gate, &first, ^{ *out = *out * 10 + 3; ENQUEUE(one, ^{ *out = *out * 10 + 4; }); });
      enqueue_marker(get_default_queue(), 1, &first, &marked);
      ENQUEUE(one, 1, &marked, NULL, ^{ *out = *out * 10 + 5; });
      ENQUEUE(one, ^{ *out = *out * 10 + 2; set_user_event_status(gate, CL_COMPLETE); release_event(gate); });
      release_event(first), release_event(marked);
    })",
                           "-cl-std=CL3.0")),
            Ints{12345});
}

TEST_P(Contract, AFullDeviceQueueRefusesAndLosesNothing) {
  NEED_DEVICE_QUEUES();
  const cl::CommandQueue children = defaultQueue(context, device, 64 * 100);
  const std::string source = enqueueMacro + R"(
    kernel void test(global int *out) {
      global int *own = out + get_global_id(0);
      *own = ENQUEUE(ndrange_1D(1), ^{ *own += 1; });
    })";
  // Only -g asks for the cause, which is CLK_DEVICE_QUEUE_FULL.
  for (auto [options, refusal] : {std::pair{"-cl-std=CL3.0", -101}, {"-cl-std=CL3.0 -g", -161}}) {
    const Ints results = resultOf(build(source, options), 300);
    EXPECT_EQ(std::ranges::count(results, 1), 100);
    EXPECT_EQ(std::ranges::count(results, refusal), 200);
  }
}

TEST_P(Contract, AChildThatIsWronglyDescribedIsRefused) {
  NEED_DEVICE_QUEUES();
  const cl::Program program = build(enqueueMacro + R"(
    kernel void test(global int *out) {
      if (get_global_id(0) != 0) return;
      clk_event_t released = create_user_event();
      release_event(released);
      void (^nothing)(void) = ^{};
      out[0] = ENQUEUE(ndrange_1D(1 << 20, get_kernel_work_group_size(nothing) + 1), nothing);
      out[1] = ENQUEUE(ndrange_1D(1), 1, &released, NULL, nothing);
      out[2] = ENQUEUE(ndrange_1D(1), ^(local void *p) {}, 0u);
      out[3] = ENQUEUE(ndrange_1D(1), ^(local void *p) {}, 1u << 30);
    })",
                                    "-cl-std=CL3.0 -g");
  EXPECT_THAT(resultOf(program, 4), testing::Each(-102));
  const cl::CommandQueue children = defaultQueue(context, device);
  EXPECT_EQ(resultOf(program, 4), (Ints{-160, -57, -51, -5}));
  EXPECT_EQ(defaultQueue(context, device), children);
  EXPECT_CODE(CL_INVALID_COMMAND_QUEUE, children.enqueueMarkerWithWaitList());
  EXPECT_CODE(CL_INVALID_DEVICE_QUEUE, kernel("kernel void test(queue_t q) {}", "-cl-std=CL3.0").setArg(0, queue));
}

TEST_P(Contract, AChildHasTheSubGroupsThatWereForetoldAndAllThatItCaptured) {
  NEED_DEVICE_QUEUES();
  const cl::CommandQueue children = defaultQueue(context, device);
  const cl::Program program = build(enqueueMacro + R"(kernel void test(global int *out) {
    if (get_global_id(0) > 0) return;
    struct { int large[3000]; } load;
    load.large[2999] = 7;
    void (^child)(void) = ^{ if (get_global_id(0) == 0) out[1] = get_num_sub_groups(), out[2] = load.large[2999]; };
    out[0] = get_kernel_sub_group_count_for_ndrange(ndrange_1D(4096), child);
    ENQUEUE(ndrange_1D(4096), child);
  })",
                                    "-cl-std=CL3.0");
  const Ints seen = resultOf(program, 3);
  EXPECT_THAT(seen, testing::ElementsAre(testing::Gt(0), seen[0], 7));
}

TEST_P(Contract, ChildrenThatCannotEndFailTheLaunch) {
  NEED_DEVICE_QUEUES();
  const cl::CommandQueue children = defaultQueue(context, device, 4096);
  for (auto [body, cause] :
       {std::pair{"struct { int large[256]; } load; ENQUEUE(ndrange_1D(1), ^{ *out = load.large[1], go(out); });",
                  "MiB"},
        {"for (int i = 0; i < 2; ++i) ENQUEUE(ndrange_1D(1ul << 63, 1), ^{ *out = get_group_id(0); });", "2^64"},
        {"ENQUEUE(ndrange_1D(2), ^{ go(out); });", "has filled its device queue"},
        {"clk_event_t e = create_user_event(); ENQUEUE(ndrange_1D(1), 1, &e, NULL, ^{});", "no kernel is left to set"},
        {"clk_event_t e = create_user_event(); ENQUEUE(ndrange_1D(1), 1, &e, NULL, ^{}); set_user_event_status(e, -1);",
         "set to an error"}}) {
    const cl::Program program =
        build(enqueueMacro + "void go(global int *out) {" + body + "} kernel void test(global int *out) { go(out); }",
              "-cl-std=CL3.0");
    EXPECT_CODE(CL_OUT_OF_RESOURCES, resultOf(program));
    EXPECT_THAT(messages(), HasSubstr(cause));
  }
}

TEST_P(Contract, SpirvEnqueuesAChild) {
  NEED_DEVICE_QUEUES();
  if (!offers("cl_khr_il_program")) GTEST_SKIP();
  const cl::CommandQueue children = defaultQueue(context, device);
  // The child's block is only the pointer, through which it stores 7.
  cl::Program program(context, assembleSpirv(R"(
    OpCapability Addresses OpCapability Kernel OpCapability Int64 OpCapability Int8
    OpCapability GenericPointer OpCapability DeviceEnqueue
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %test "test"
    %void = OpTypeVoid %byte = OpTypeInt 8 0 %int = OpTypeInt 32 0 %long = OpTypeInt 64 0
    %zero = OpConstant %int 0 %three = OpConstant %int 3 %seven = OpConstant %int 7 %eight = OpConstant %int 8
    %none = OpConstant %long 0 %one = OpConstant %long 1
    %queue = OpTypeQueue %event = OpTypeDeviceEvent %sizes = OpTypeArray %long %three
    %range = OpTypeStruct %int %sizes %sizes %sizes
    %out = OpTypePointer CrossWorkgroup %int
    %ownOut = OpTypePointer Function %out %anyOut = OpTypePointer Generic %out
    %ownRange = OpTypePointer Function %range
    %anyByte = OpTypePointer Generic %byte %anyEvent = OpTypePointer Generic %event
    %noEvents = OpConstantNull %anyEvent
    %childType = OpTypeFunction %void %anyByte %testType = OpTypeFunction %void %out

    %child = OpFunction %void None %childType %block = OpFunctionParameter %anyByte %1 = OpLabel
    %place = OpBitcast %anyOut %block %target = OpLoad %out %place OpStore %target %seven
    OpReturn OpFunctionEnd

    %test = OpFunction %void None %testType %result = OpFunctionParameter %out %2 = OpLabel
    %literal = OpVariable %ownOut Function %items = OpVariable %ownRange Function
    OpStore %literal %result
    %built = OpBuildNDRange %range %one %none %none OpStore %items %built
    %generic = OpPtrCastToGeneric %anyOut %literal %bytes = OpBitcast %anyByte %generic
    %default = OpGetDefaultQueue %queue
    %status = OpEnqueueKernel %int %default %zero %items %zero %noEvents %noEvents %child %bytes %eight %eight
    OpReturn OpFunctionEnd)"));
  program.build();
  EXPECT_EQ(resultOf(program), Ints{7});
}

TEST_P(Contract, KernelClocksAdvance) {
  if (!offers("cl_khr_kernel_clock")) GTEST_SKIP();
  EXPECT_EQ(resultOf(build(R"(kernel void test(global int *out) {
    ulong start = clock_read_device();
    while (clock_read_sub_group() < start + 1000) {}
    *out = as_ulong(clock_read_hilo_work_group()) >= start + 1000;
  })",
                           "-cl-std=CL3.0")),
            Ints{1});
}

} // namespace
} // namespace weft::test
