// Checked mode. Each kernel's first line is line 1.
#include "harness/command_buffer.h"
#include "harness/failures.h"

#include <gmock/gmock.h>

namespace weft::test {
namespace {

using testing::HasSubstr;

// Before the library reads it.
const int setting = setenv("WEFT_CHECK", "1", 1) + setenv("WEFT_DEVICES", "cpu cpu-discrete", 1);

cl::Device discreteDevice() {
  std::vector<cl::Device> devices;
  cl::Platform::getDefault().getDevices(CL_DEVICE_TYPE_ALL, &devices);
  return devices.at(1);
}

class Checked : public testing::Test {
protected:
  explicit Checked(const cl::Device &chosen = cl::Device::getDefault()) : device(chosen) {
    auto note = [](const char *message, const void *, size_t, void *all) {
      *static_cast<std::string *>(all) += message;
    };
    device.context = cl::Context(device.device, nullptr, note, &messages_);
    device.queue = cl::CommandQueue(device.context, device.device);
  }

  /// What the context's callback hears of a launch. That fails exactly if there is something to hear.
  template <class... Arguments>
  std::string report(const std::string &source, const cl::NDRange &global, const cl::NDRange &local,
                     Arguments &&...arguments) {
    cl::Program program = device.build(source, "-cl-std=CL3.0");
    messages_.clear();
    cl_int code = codeOf([&] { device.run(program, global, local, arguments...); });
    EXPECT_EQ(code, messages_.empty() ? CL_SUCCESS : CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    return messages_;
  }

  /// For one group of 32, with `x` counting from 0 to 31. The body starts on line 1.
  std::string reportOn(const std::string &body, const std::string &before = "") {
    x = countFrom(0, 32);
    return report(before + "kernel void test(global int *x) { int i = get_local_id(0); " + body + "}", 32, 32, x);
  }

  Device device;
  Ints x;

private:
  std::string messages_;
};

TEST_F(Checked, AGlobalWritePastTheEndNamesTheLineTheWorkItemAndTheArgument) {
  Ints in(100), out(99);
  EXPECT_THAT(report("kernel void test(global int *in, global int *out) {\n"
                     "  size_t i = get_global_id(1) * 10 + get_global_id(0);\n"
                     "  out[i] = in[i];\n}",
                     {10, 10}, cl::NullRange, in, out),
              HasSubstr("<source>:3: out of bounds in kernel 'test': work-item (9, 9) writes 4 bytes at offset 396 of "
                        "argument 'out', which has 396 bytes"));
  EXPECT_EQ(reportOn("x[i] *= 2;"), "");
  EXPECT_EQ(x[31], 62);
}

TEST_F(Checked, EveryKindOfGlobalAccessIsChecked) {
  for (auto [body, deed] :
       {std::pair{"x[i] = x[i - 1];", "(0) reads 4 bytes at offset -4 of argument 'x'"},
        {"x[i] = x[1L << 40];", "(0) reads 4 bytes at offset 4398046511104"},
        {"atomic_inc(&x[i + 1]);", "(31) writes 4 bytes at offset 128"},
        {"x[i] = vload4(0, x + i).w;", "(29) reads"},
        {"struct S { int a[20]; } s = ((global struct S *)x)[i]; x[i] = s.a[i];", "(1) reads 80 bytes"},
        {"for (global int *p = x; *p != -1; p++) continue;", "(0) reads 4 bytes at offset 128"},
        {"int unset; x[unset] = 1;", "(0) writes"},
        {"global int *p[2] = {x, x + 1}; p[x[1]][i] = 1;", "(31) writes 4 bytes at offset 128 of argument 'x'"},
        {"*(global int *)(ulong)x[16] = 1;", "address 0x10, which is in none of the kernel's memory"}})
    EXPECT_THAT(reportOn(body), HasSubstr(deed)) << body;
}

TEST_F(Checked, APointerStaysWithItsOwnBuffer) {
  const char *source = "kernel void test(global int *a, global int *b, int n) { (n < 0 ? a : b)[abs(n)] = 1; }";
  Ints small(4), large(8);
  EXPECT_THAT(report(source, 1, 1, small, large, -5), HasSubstr("argument 'a'"));
  EXPECT_EQ(report(source, 1, 1, small, large, 5), "");
  cl::Buffer none, whole(device.context, 0, 1024);
  EXPECT_THAT(report(source, 1, 1, small, none, 0), HasSubstr("argument 'b', which is null"));
  cl_buffer_region region{128, 16};
  cl::Buffer part = whole.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  EXPECT_THAT(report(source, 1, 1, small, part, 4), HasSubstr("argument 'b', which has 16 bytes"));
}

TEST_F(Checked, SharedMemoryHasTheBoundsOfItsBlockAndSystemMemoryMustExist) {
  const char *source = "kernel void test(global int *p, long n) { p[n] = 7; }";
  auto *block = static_cast<int *>(clSVMAlloc(device.context(), 0, 40, 0)), *middle = block + 5;
  EXPECT_EQ(report(source, 1, 1, middle, -5L), "");
  EXPECT_THAT(report(source, 1, 1, middle, 5L), HasSubstr("offset 40 of argument 'p', which has 40 bytes"));
  clSVMFree(device.context(), block);
  int own = 0, *system = &own;
  EXPECT_EQ(report(source, 1, 1, system, 0L), "");
  EXPECT_EQ(own, 7);
  EXPECT_THAT(report(source, 1, 1, system, 1L << 50), HasSubstr("in none of the kernel's memory"));
}

TEST_F(Checked, VariablesOfEachAddressSpaceAreNamed) {
  EXPECT_THAT(
      reportOn("local int tile[31];\ntile[i] = 1;"),
      HasSubstr(
          ":2: out of bounds in kernel 'test': work-item (31) writes 4 bytes at offset 124 of local variable 'tile'"));
  EXPECT_THAT(reportOn("int own[8] = {0}; x[i] = own[i];"),
              HasSubstr("(8) reads 4 bytes at offset 32 of private variable 'own'"));
  EXPECT_THAT(reportOn("int own[2]; own[2] = 1;"), HasSubstr("offset 8 of private variable 'own'"));
  EXPECT_THAT(reportOn("x[i] = table[i];", "constant int table[3] = {1, 2, 3}; "),
              HasSubstr("constant variable 'table'"));
  EXPECT_THAT(reportOn("counts[i]++;", "global int counts[3]; "), HasSubstr("global variable 'counts'"));
  EXPECT_THAT(report("kernel void test(local int *sums) { sums[get_local_id(0)] = 0; }", 8, 8, cl::Local(28)),
              HasSubstr("(7) writes 4 bytes at offset 28 of argument 'sums', which has 28 bytes"));
}

TEST_F(Checked, AFaultInAFunctionHasItsOwnLine) {
  EXPECT_THAT(reportOn("int a[4]; set(a, i);", "void set(int *p, int i) {\n\n p[i] = 1;\n}\n"),
              HasSubstr("<source>:3: out of bounds"));
}

TEST_F(Checked, BarriersMustBeReachedByAllAlike) {
  EXPECT_THAT(reportOn("if (i < 20)\n barrier(CLK_LOCAL_MEM_FENCE);"),
              HasSubstr("<source>:2: barrier divergence in kernel 'test': work-item (0) waits at this barrier, and "
                        "work-item (20) ends"));
  EXPECT_THAT(reportOn("if (i < 5) barrier(CLK_LOCAL_MEM_FENCE);\nelse barrier(CLK_LOCAL_MEM_FENCE);"),
              HasSubstr(":2: barrier divergence in kernel 'test': work-item (5) waits at this barrier, and work-item "
                        "(0) at the one at <source>:1"));
  EXPECT_THAT(reportOn("for (int n = 0; n < 3 + (i == 9); n++) barrier(CLK_LOCAL_MEM_FENCE);"),
              HasSubstr("work-item (9) waits"));
  EXPECT_EQ(reportOn("for (int n = 0; n < x[3]; n++) if (x[1]) barrier(CLK_LOCAL_MEM_FENCE);"), "");
}

TEST_F(Checked, RacesOnLocalMemoryNameBothAccesses) {
  const std::string fill = "local int t[32]; t[i] = i;\n", wait = "barrier(CLK_LOCAL_MEM_FENCE);";
  EXPECT_THAT(
      reportOn(fill + "x[i] = t[0];"),
      HasSubstr(
          "<source>:2: race on local memory in kernel 'test': work-item (1) reads offset 0 of local variable 't', "
          "which work-item (0) writes at <source>:1"));
  EXPECT_THAT(reportOn(fill + wait + "x[i] = t[31]; t[i] = 0;"), HasSubstr("(31) writes offset 124"));
  EXPECT_THAT(reportOn("local int t; t = i;"), HasSubstr("which work-item (0) writes"));
  EXPECT_THAT(reportOn(fill + "atomic_inc(&t[7]);"), HasSubstr("race"));
  EXPECT_THAT(reportOn("local int t[32]; event_t e = async_work_group_copy(t, x, 32, 0); x[i] = t[0];"),
              HasSubstr("race"));
  EXPECT_EQ(reportOn(fill + wait + "x[i] = t[31 - i];"), "");
  EXPECT_EQ(x[0], 31);
}

TEST_F(Checked, SoundSharingOfLocalMemoryIsNoRace) {
  const std::string start = "local int t; if (i == 0) t = 0; barrier(CLK_LOCAL_MEM_FENCE);";
  const std::string end = "barrier(CLK_LOCAL_MEM_FENCE); x[i] = t;";
  for (auto [middle, result] :
       {std::pair{"atomic_add(&t, i);", 496},
        {"if (i % 2) t = 1;", 1},
        {"((local char *)&t)[i % 4] = 1;", 0x01010101},
        {"volatile local int *p = &t; int old; do old = *p; while (atomic_cmpxchg(p, old, old + 2) != old);", 64},
        {"int sum = work_group_reduce_add(i); if (i == 3) t = sum;", 496}}) {
    EXPECT_EQ(reportOn(std::string(start).append(middle).append(end)), "") << middle;
    EXPECT_EQ(x, Ints(32, result)) << middle;
  }
}

TEST_F(Checked, ASubGroupBarrierOrdersOnlyItsOwnSubGroup) {
  const std::string size = "__attribute__((intel_reqd_sub_group_size(8))) ";
  const std::string fill = "local int t[32]; t[i] = i; sub_group_barrier(CLK_LOCAL_MEM_FENCE);";
  EXPECT_EQ(reportOn(fill + "x[i] = t[i ^ 7] + sub_group_reduce_max(i);", size), "");
  EXPECT_EQ(x[8], 15 + 15);
  EXPECT_THAT(reportOn(fill + "x[i] = t[i ^ 8];", size), HasSubstr("race"));
}

TEST_F(Checked, AFaultUnderALockDoesNotLeaveTheOthersWaiting) {
  Ints lock(1);
  EXPECT_THAT(report("kernel void test(global int *lock) { while (atomic_xchg(lock, 1)) continue; lock[1]++; "
                     "atomic_xchg(lock, 0); }",
                     64, 2, lock),
              HasSubstr("offset 4 of argument 'lock'"));
}

TEST_F(Checked, ABinaryKeepsItsLinesAndReportsGoToStandardError) {
  cl::Program built = device.build("kernel void test(global int *x) {\n x[1] = 5; }");
  cl::Program loaded(device.context, {device.device}, built.getInfo<CL_PROGRAM_BINARIES>());
  loaded.build();
  Ints enough(2), few(1);
  device.run(loaded, 1, 1, enough);
  EXPECT_EQ(enough[1], 5);
  testing::internal::CaptureStderr();
  EXPECT_THROW(device.run(loaded, 1, 1, few), cl::Error);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::StartsWith("weft: <source>:2: out of bounds"));
}

TEST_F(Checked, TheQueueReportsALaunchOrAReplayThatFailed) {
  for (bool replays : {false, true})
    expectFailuresToBeReported(device.device, "out of bounds", [&](const Device &cpu) {
      cl::Kernel kernel(cpu.build("kernel void test(global int *x) { *x = 1; }"), "test");
      kernel.setArg(0, cl::Buffer());
      CommandBuffer commands({cpu.queue});
      commands.launch(kernel, 1);
      commands.finalize();
      return Sabotage{[=](const cl::CommandQueue &queue) {
        if (replays) return commands.enqueue({}, {queue});
        cl::Event event;
        queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1, cl::NullRange, nullptr, &event);
        return event;
      }};
    });
}

/// On a device that shares the host's memory, and on one that has its own.
class Unwritten : public Checked, public testing::WithParamInterface<bool> {
protected:
  Unwritten() : Checked(GetParam() ? discreteDevice() : cl::Device::getDefault()) {}

  cl::Buffer fresh() const { return {device.context, 0, 256}; }

  /// Runs the body in one group, with `p` pointing to the memory and `x` to 64 integers that are set.
  template <class Memory>
  std::string use(const Memory &memory, const std::string &body, const std::string &type = "int", size_t items = 1) {
    x.assign(64, 0);
    return report("kernel void test(global " + type + " *p, global int *x) { int i = get_global_id(0); " + body + "}",
                  items, items, memory, x);
  }

  /// The integers from `first` up to `end` can be read, and the next one cannot.
  template <class Memory> void expectWritten(const Memory &memory, int first, int end) {
    const char *source = "kernel void test(global int *p, global int *x, int first) {"
                         "  x[get_global_id(0)] = p[first + get_global_id(0)]; }";
    x.assign(64, 0);
    EXPECT_EQ(report(source, end - first, cl::NullRange, memory, x, first), "");
    EXPECT_THAT(report(source, 1, 1, memory, x, end),
                HasSubstr("offset " + std::to_string(4 * end) + " of argument 'p', which nothing"));
  }
};
INSTANTIATE_TEST_SUITE_P(Discrete, Unwritten, testing::Bool());

TEST_P(Unwritten, EveryKindOfReadIsReported) {
  EXPECT_THAT(use(fresh(), "\nx[0] = p[3];"),
              HasSubstr("<source>:2: uninitialized read in kernel 'test': work-item (0) reads 4 bytes at offset 12 of "
                        "argument 'p', which nothing has written"));
  for (const char *body : {"p[0] += 1;", "atomic_inc(p);", "x[0] = atomic_xchg(p, 1);", "x[0] = vload4(1, p).y;",
                           "x[0] = ((global char *)p)[5];", "p[0] = 1; x[0] = p[1];",
                           "typedef struct { int a[9]; } S; *(global S *)x = *(global S *)p;",
                           "global int *q[2] = {p, x}; x[0] = *q[x[1]];"})
    EXPECT_THAT(use(fresh(), body), HasSubstr("uninitialized read")) << body;
}

TEST_P(Unwritten, AKernelMayReadWhatItHasWritten) {
  for (const char *body :
       {"p[i] = i; barrier(CLK_GLOBAL_MEM_FENCE); x[i] = p[7 - i];", "atomic_xchg(p + i, 1); x[i] = atomic_inc(p + i);",
        "global int4 *v = (global int4 *)p + i; v->x = 1; v[8].zw = 2; x[i] = v->x + v[8].w;",
        "global int3 *v = (global int3 *)p + i; v->y = 1; vstore3((int3)1, 0, p + 32 + 4 * i); x[i] = v->y + v[8].z;",
        "global struct S { char c; int n; } *s = (global void *)p; s[i].c = s[i].n = 1; s[8 + i] = s[i];",
        "global int *q[2] = {p, x}; q[x[63]][i] = 1; x[i] = p[i];", "x[i] = i < 0 ? p[i] : 0;",
        // This writes the value that a new byte has.
        "global uchar *b = (global uchar *)p + 32 * i; *b = 0xC5; x[i] = *b;"})
    EXPECT_EQ(use(fresh(), body, "int", 8), "") << body;
}

TEST_P(Unwritten, EachCommandWritesExactlyItsOwnBytes) {
  const cl::CommandQueue &queue = device.queue;
  cl::Buffer data = fresh(), other = fresh();
  const Ints values = countFrom(0, 4);
  queue.enqueueWriteBuffer(data, CL_TRUE, 0, 8, values.data());
  expectWritten(data, 0, 2);
  queue.enqueueFillBuffer(data, 0, 8, 8);
  expectWritten(data, 0, 4);
  EXPECT_EQ(use(data, "p[4] = 1;"), "");
  expectWritten(data, 0, 5);
  queue.enqueueCopyBuffer(data, other, 0, 4, 128);
  expectWritten(other, 1, 6);
  queue.enqueueWriteBufferRect(data, CL_TRUE, {0, 1, 0}, {0, 0, 0}, {8, 2, 1}, 32, 0, 0, 0, values.data());
  expectWritten(data, 8, 10);

  cl_buffer_region region{128, 128};
  cl::Buffer half = data.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  CommandBuffer commands({queue});
  commands.fill(half, 1, 0, 12);
  commands.finalize();
  EXPECT_THAT(use(half, "x[0] = p[0];"), HasSubstr("uninitialized read"));
  commands.enqueue();
  expectWritten(data, 32, 35);
}

TEST_P(Unwritten, TheHostWritesThroughAMappingOrItsOwnPointer) {
  cl::Buffer data = fresh();
  auto *mapped = static_cast<int *>(device.queue.enqueueMapBuffer(data, CL_TRUE, CL_MAP_WRITE, 0, 256));
  std::fill_n(mapped, 8, 0);
  // Even a write that changes nothing.
  *reinterpret_cast<volatile char *>(mapped + 32) = *reinterpret_cast<char *>(mapped + 32);
  device.queue.enqueueUnmapMemObject(data, mapped);
  expectWritten(data, 0, 8);
  EXPECT_EQ(use(data, "x[0] = p[128];", "char"), "");
  Ints own(64);
  for (cl_mem_flags flags : {CL_MEM_USE_HOST_PTR, CL_MEM_COPY_HOST_PTR})
    EXPECT_EQ(use(cl::Buffer(device.context, flags, 256, own.data()), "x[0] = p[63];"), "");
}

TEST_P(Unwritten, SharedMemoryIsWrittenByCommandsAndByTheHost) {
  if (GetParam()) GTEST_SKIP();
  for (cl_svm_mem_flags flags : {0, CL_MEM_SVM_FINE_GRAIN_BUFFER}) {
    auto *block = static_cast<int *>(clSVMAlloc(device.context(), flags, 256, 0));
    if (!flags) device.queue.enqueueMapSVM(block, CL_TRUE, CL_MAP_WRITE, 16);
    std::fill_n(block, 4, 0);
    if (!flags) device.queue.enqueueUnmapSVM(block);
    expectWritten(block, 0, 4);
    check(clEnqueueSVMMemcpy(device.queue(), CL_TRUE, block + 4, block, 16, 0, nullptr, nullptr));
    expectWritten(block, 0, 8);
    clSVMFree(device.context(), block);
  }
}

TEST_P(Unwritten, AnImageIsReportedIfNoPixelOfItIsWritten) {
  const char *sample = "constant sampler_t how = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;"
                       "kernel void test(read_only image2d_t in, global float *out) {"
                       "  *out = read_imagef(in, how, (float2)(0.5f)).x; }";
  cl::Image2D image(device.context, 0, cl::ImageFormat(CL_RGBA, CL_FLOAT), 8, 8);
  std::vector<float> out(1);
  EXPECT_THAT(report(sample, 1, 1, image, out), HasSubstr("reads a pixel of argument 'in', which nothing has written"));
  EXPECT_EQ(report("kernel void test(write_only image2d_t out) { write_imagef(out, (int2)0, 3); }", 1, 1, image), "");
  EXPECT_EQ(report(sample, 1, 1, image, out), "");
  EXPECT_EQ(out[0], 3);
}

} // namespace
} // namespace weft::test
