// Where a GPU's limits show through. These run on the stand-in and on hardware.
#include "harness/device.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

namespace weft::test {
namespace {

using testing::Each;

class Gpu : public testing::Test, protected Device {
protected:
  void SetUp() override { ASSERT_EQ(device.getInfo<CL_DEVICE_TYPE>(), CL_DEVICE_TYPE_GPU); }

  static Ints counting(size_t count) {
    Ints values(count);
    std::iota(values.begin(), values.end(), 0);
    return values;
  }
};

TEST_F(Gpu, ARangeMayHaveMoreGroupsInYAndZThanAGrid) {
  cl::Program program = build(R"(
    kernel void test(global int *ids, int axis) {
      if (get_num_groups(axis) == 70000 && get_group_id(axis) == get_global_id(axis))
        ids[get_global_id(axis)] = get_global_id(axis);
    })");
  for (int axis : {1, 2}) {
    Ints ids(70000, -1);
    run(program, axis == 1 ? cl::NDRange(1, 70000, 1) : cl::NDRange(1, 1, 70000), {1, 1, 1}, ids, axis);
    EXPECT_TRUE(ids == counting(70000)) << "axis " << axis;
  }
}

// Without it, the contract suite would multiply halves with the plain kernel and still pass.
TEST_F(Gpu, HasTensorCoresForHalves) {
  EXPECT_THAT(device.getInfo<CL_DEVICE_EXTENSIONS>(), testing::HasSubstr("cl_weft_tensor_cores_fp16"));
}

TEST_F(Gpu, AGroupIsNoDeeperThanABlock) {
  cl::Program program = build("kernel void test(global int *x) { x[get_global_id(2)] = get_global_id(2); }");
  Ints ids(256, -1);
  EXPECT_CODE(CL_INVALID_WORK_ITEM_SIZE, run(program, {1, 1, 256}, {1, 1, 128}, ids));
  run(program, {1, 1, 256}, cl::NullRange, ids);
  EXPECT_EQ(ids, counting(256));
}

TEST_F(Gpu, AllTheReportedLocalMemoryCanBeUsedBesideWorkGroupFunctions) {
  const int count = static_cast<int>(device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>() / sizeof(int)) - 65;
  ASSERT_GT(count * sizeof(int), 48 << 10);
  cl::Program program = build(R"(
    kernel void test(global int *sums, local int *one, local int *rest, int count) {
      local int own[64];
      int id = get_local_id(0), sum = 0;
      if (id == 0) *one = 7;
      if (id < 64) own[id] = 100;
      for (int i = id; i < count; i += get_local_size(0)) rest[i] = 1;
      barrier(CLK_LOCAL_MEM_FENCE);
      for (int i = id; i < count; i += get_local_size(0)) sum += rest[count - 1 - i];
      sums[id] = work_group_reduce_add(sum) + *one + own[id % 64] + (one == 0);
    })",
                              "-cl-std=CL3.0");
  Ints sums(1024);
  run(program, 1024, 1024, sums, cl::Local(sizeof(int)), cl::Local(count * sizeof(int)), count);
  EXPECT_THAT(sums, Each(count + 107));
}

TEST_F(Gpu, AKernelWithManyLiveValuesStillRunsInTheLargestGroup) {
  cl::Program program = build(R"(
    kernel void test(global int *x, int rounds) {
      int values[120], sum = 0;
      _Pragma("unroll") for (int i = 0; i < 120; i++) values[i] = x[get_global_id(0)] + i;
      for (int round = 0; round < rounds; round++)
        _Pragma("unroll") for (int i = 0; i < 120; i++) values[i] ^= values[(i + 1) % 120] >> 20;
      _Pragma("unroll") for (int i = 0; i < 120; i++) sum += values[i];
      x[get_global_id(0)] = sum + get_enqueued_local_size(0);
    })",
                              "-cl-std=CL3.0");
  EXPECT_LE(cl::Kernel(program, "test").getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device), 512);
  cl::Program limited = build(program.getInfo<CL_PROGRAM_SOURCE>(), "-cl-nv-cstd=CL3.0 -cl-nv-maxrregcount 64");
  EXPECT_EQ(cl::Kernel(limited, "test").getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device), 1024);
  Ints few(64, 1);
  run(limited, few.size(), few.size(), few, 2);
  EXPECT_THAT(few, Each(120 * 121 / 2 + 64));
  // The smaller group at the edge calls for the version that knows no local size.
  Ints x(1030, 1);
  run(program, x.size(), 1024, x, 2);
  EXPECT_THAT(x, Each(120 * 121 / 2 + 1024));
}

TEST_F(Gpu, FastMathIsNearAndLeavesOtherFunctionsTheirAccuracy) {
  std::vector<float> x{1.25F, 3, 1e-40F, 0, 0, 0, 0, 0, 0, 0};
  run(build(R"(
    kernel void test(global float *x) {
      float a = x[0], b = x[1];
      x[2] *= b;
      vstore2(sin((float2)(a, b)) + native_sin(a), 0, x + 3);
      x[5] = tan(a), x[6] = log10(b) + log(b), x[7] = powr(a, b) + sqrt(b), x[8] = exp10(a) / b;
      x[9] = expm1(a * 70);
    })",
            "-cl-fast-relaxed-math"),
      1, 1, x);
  EXPECT_EQ(x[2], 0);
  const double a = 1.25, b = 3;
  EXPECT_THAT(std::vector(&x[3], &x[9]),
              testing::Pointwise(testing::DoubleNear(1e-4),
                                 {2 * std::sin(a), std::sin(b) + std::sin(a), std::tan(a), std::log10(b) + std::log(b),
                                  std::pow(a, b) + std::sqrt(b), std::pow(10, a) / b}));
  EXPECT_FLOAT_EQ(x[9], std::expm1(87.5));
}

TEST_F(Gpu, FastPowersKeepTheSignsAndTheTrivialCases) {
  std::vector<float> x{-2, 3, -2, 4, -3, 2, 0, 0, 0, 5, 2, -1.5F, -2, -3, -1, 0x1p30F}, results(x.size());
  run(build("kernel void test(global float2 *x, global float2 *results) {"
            "  float2 v = x[get_global_id(0)];"
            "  results[get_global_id(0)] = (float2)(pow(v.x, v.y), tanh(v.y) * length(normalize((float2)(v.x, 1)))); }",
            "-cl-fast-relaxed-math"),
      x.size() / 2, cl::NullRange, x, results);
  for (size_t index = 0; index < x.size(); index += 2) {
    EXPECT_NEAR(results[index], std::pow(x[index], x[index + 1]), 1e-4) << index;
    EXPECT_NEAR(results[index + 1], std::tanh(x[index + 1]), 1e-3) << index;
  }
}

TEST_F(Gpu, RunsInlinePtx) {
  Ints x{0x01020304, 7, 0, 0, 0, 0};
  run(build(R"(
    static int reverseBytes(int word) {
      __asm__("prmt.b32 %0, %0, 0, %1;" : "+r"(word) : "n"(0x0123));
      return word;
    }
    kernel void test(global int *x) {
      local int shared[2];
      float real;
      int low, high;
      shared[1] = x[1];
      x[2] = reverseBytes(x[0]);
      __asm__("{ .reg .f32 t; cvt.rn.f32.s32 t, %1; fma.rn.f32 %0, t, t, %2; }" : "=f"(real) : "r"(x[1]), "f"(1.0f));
      __asm__("mov.b64 {%0, %1}, %2;" : "=r"(low), "=r"(high) : "l"((long)x[1] << 32 | 2));
      x[3] = real, x[4] = high * 10 + low;
      asm volatile("ld.shared.b32 %0, [%1];" : "=r"(low) : "l"(shared + 1) : "memory");
      __asm__ volatile("st.global.b32 [%0], %1;" : : "l"(x + 5), "r"(low) : "memory");
      x[5]++;
    })"),
      1, 1, x);
  EXPECT_EQ(x, (Ints{0x01020304, 7, 0x04030201, 50, 72, 8}));
}

TEST_F(Gpu, AnswersAndTakesWhatProgramsForNvidiaUse) {
  EXPECT_EQ(device.getInfo<CL_DEVICE_WARP_SIZE_NV>(), 32);
  EXPECT_GE(device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>(), 7);
  cl_uint bus = 0;
  device.getInfo(0x4008, &bus);
  EXPECT_EQ(device.getInfo<CL_DEVICE_PCI_BUS_INFO_KHR>().pci_bus, bus);
  EXPECT_NE(device.getInfo<CL_DEVICE_UUID_KHR>(), (std::array<cl_uchar, CL_UUID_SIZE_KHR>{}));
  EXPECT_EQ(device.getInfo<CL_DEVICE_REGISTERS_PER_BLOCK_NV>(), 65536);
  auto buildWith = [&](const char *options) { cl::Program(context, "kernel void test() {}").build(options); };
  EXPECT_CODE(CL_SUCCESS, buildWith("-cl-nv-arch sm_70 -cl-nv-maxrregcount=32 -cl-nv-opt-level 3"));
  for (const char *bad : {"-cl-nv-maxrregcount", "-cl-nv-maxrregcount=many", "-cl-nv-opt-level=9", "-cl-nv-other"})
    EXPECT_CODE(CL_INVALID_BUILD_OPTIONS, buildWith(bad)) << bad;
}

TEST_F(Gpu, ReductionsTakeTheLanesThatReachThem) {
  Ints x(40 * 6);
  run(build(R"(
    kernel void test(global int *x) {
      int id = get_local_id(0), v = id - 4;
      x += id * 6;
      if (id % 32 > 5) return;
      x[0] = sub_group_non_uniform_reduce_add(v);
      x[1] = id % 2 ? sub_group_non_uniform_reduce_min(v) : sub_group_non_uniform_reduce_max(v);
      x[2] = sub_group_non_uniform_reduce_min((uint)v) + sub_group_non_uniform_reduce_max((uint)v);
      x[3] = sub_group_non_uniform_reduce_and(v | 2);
      x[4] = sub_group_non_uniform_reduce_or(id);
      x[5] = sub_group_non_uniform_reduce_xor(id);
    })",
            "-cl-std=CL3.0"),
      40, 40, x);
  EXPECT_EQ(Ints(&x[0], &x[12]), (Ints{-9, 0, -1, 2, 7, 1, -9, -3, -1, 2, 7, 1}));
  EXPECT_EQ(Ints(&x[32 * 6], &x[33 * 6]), (Ints{183, 32, 61, 2, 39, 1}));
}

TEST_F(Gpu, AChosenLocalSizeFillsWarpsEvenForAPrimeRange) {
  Ints sizes(4096), ids(10007);
  run(build("kernel void test(global int *x) { x[get_global_id(0)] = get_local_size(0) % 32; }"), 4096, cl::NullRange,
      sizes);
  EXPECT_THAT(sizes, Each(0));
  run(build("kernel void test(global int *x) { x[get_global_id(0)] += get_global_id(0); }"), 10007, cl::NullRange, ids);
  EXPECT_TRUE(ids == counting(10007));
}

TEST_F(Gpu, RectanglesLargerThanAStagingBufferArriveWhole) {
  // Rows shorter than such a buffer, and longer.
  for (auto [width, rows] : {std::pair<size_t, size_t>{1000, 2500}, {1'200'000, 2}}) {
    size_t rowBytes = width * sizeof(int), pitch = rowBytes + 12;
    Ints source = counting(width * rows), back(source.size());
    cl::Buffer first(context, 0, pitch * rows), second(context, 0, (pitch + 4) * rows);
    std::array<size_t, 3> origin{}, region{rowBytes, rows, 1};
    queue.enqueueWriteBufferRect(first, CL_FALSE, origin, origin, region, pitch, 0, 0, 0, source.data());
    queue.enqueueCopyBufferRect(first, second, origin, origin, region, pitch, 0, pitch + 4, 0);
    queue.enqueueReadBufferRect(second, CL_TRUE, origin, origin, region, pitch + 4, 0, 0, 0, back.data());
    EXPECT_TRUE(back == source) << width << " by " << rows;
  }
}

TEST_F(Gpu, PrintfStopsWhenItsBufferIsFullAndSaysSo) {
  static std::string heard;
  context = cl::Context(device, nullptr, [](const char *message, const void *, size_t, void *) { heard += message; });
  queue = cl::CommandQueue(context, device);
  cl::Program program = build(R"(
    kernel void test(global int *refused) {
      long16 many = 0;
      for (int i = 0; i < 1000; i++) if (printf("", many, many, many, many) != 0) atomic_inc(refused);
    })",
                              "-w");
  Ints refused(1);
  run(program, 32, 32, refused);
  EXPECT_THAT(refused[0], testing::AllOf(testing::Gt(0), testing::Lt(16'000)));
  EXPECT_THAT(heard, testing::HasSubstr("filled printf's buffer"));
}

} // namespace
} // namespace weft::test
