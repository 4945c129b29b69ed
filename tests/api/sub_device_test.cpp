#include "api/contract.h"

namespace weft::test {
namespace {

using testing::ElementsAre;

using Properties = std::vector<cl_device_partition_property>;

std::vector<cl::Device> divide(cl::Device device, const Properties &properties) {
  std::vector<cl::Device> parts;
  device.createSubDevices(properties.data(), &parts);
  return parts;
}

Ints unitsOf(const std::vector<cl::Device> &devices) {
  Ints units(devices.size());
  std::ranges::transform(devices, units.begin(),
                         [](auto &one) { return one.template getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(); });
  return units;
}

bool isDivisible(const cl::Device &device) { return device.getInfo<CL_DEVICE_PARTITION_MAX_SUB_DEVICES>() != 0; }

TEST_P(Contract, ADeviceSplitsEquallyAndByCountsAndItsPartsSplitAgain) {
  if (!isDivisible(device)) GTEST_SKIP() << "the device has no sub-devices";
  int units = unitsOf({device})[0];
  EXPECT_EQ(unitsOf(divide(device, {CL_DEVICE_PARTITION_EQUALLY, 3, 0})), Ints(units / 3, 3));
  Properties byCounts{CL_DEVICE_PARTITION_BY_COUNTS, 1, 2, CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
  std::vector<cl::Device> parts = divide(device, byCounts);
  ASSERT_THAT(unitsOf(parts), ElementsAre(1, 2));
  EXPECT_EQ(parts[1].getInfo<CL_DEVICE_PARTITION_TYPE>(), byCounts);
  EXPECT_EQ(parts[1].getInfo<CL_DEVICE_REFERENCE_COUNT>(), 1);

  std::vector<cl::Device> leaves = divide(parts[1], {CL_DEVICE_PARTITION_EQUALLY, 1, 0});
  parts.clear();
  ASSERT_THAT(unitsOf(leaves), ElementsAre(1, 1));
  EXPECT_EQ(leaves[0].getInfo<CL_DEVICE_PARENT_DEVICE>().getInfo<CL_DEVICE_PARENT_DEVICE>()(), device());
}

TEST_P(Contract, ImpossiblePartitionsAreRefused) {
  int units = unitsOf({device})[0];
  EXPECT_CODE(CL_INVALID_VALUE, divide(device, {0}));
  EXPECT_CODE(CL_INVALID_VALUE, divide(device, {CL_DEVICE_PARTITION_EQUALLY, 0, 0}));
  if (!isDivisible(device)) {
    EXPECT_CODE(CL_INVALID_VALUE, divide(device, {CL_DEVICE_PARTITION_EQUALLY, 1, 0}));
    return;
  }
  EXPECT_CODE(CL_DEVICE_PARTITION_FAILED, divide(device, {CL_DEVICE_PARTITION_EQUALLY, units, 0}));
  EXPECT_CODE(CL_INVALID_DEVICE_PARTITION_COUNT, divide(device, {CL_DEVICE_PARTITION_EQUALLY, units + 1, 0}));
  EXPECT_CODE(CL_INVALID_DEVICE_PARTITION_COUNT, divide(device, {CL_DEVICE_PARTITION_BY_COUNTS, units, 1, 0, 0}));
  EXPECT_CODE(CL_INVALID_DEVICE_PARTITION_COUNT, divide(device, {CL_DEVICE_PARTITION_BY_COUNTS, -1, 0, 0}));
  EXPECT_CODE(CL_INVALID_VALUE, divide(device, {CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, 1 << 20, 0}));
}

TEST_P(Contract, AContextMixesRootSubAndRepeatedDevicesWithTheRootsBuild) {
  if (!isDivisible(device)) GTEST_SKIP() << "the device has no sub-devices";
  std::vector<cl::Device> parts = divide(device, {CL_DEVICE_PARTITION_EQUALLY, 2, 0});
  context = cl::Context({parts.at(0), device, parts.at(1), parts.at(0)});
  parts.clear();
  cl::Program program(context, "kernel void test(global int *x) { x[get_global_id(0)] += 10; }");
  program.build(device);
  cl::Kernel add(program, "test");
  cl::Buffer data = buffer(countFrom(0, 1000));
  add.setArg(0, data);
  for (const cl::Device &each : context.getInfo<CL_CONTEXT_DEVICES>()) {
    EXPECT_EQ(program.getBuildInfo<CL_PROGRAM_BUILD_STATUS>(each), CL_BUILD_SUCCESS);
    queue = cl::CommandQueue(context, each);
    queue.enqueueNDRangeKernel(add, cl::NullRange, 1000);
    queue.finish();
  }
  EXPECT_EQ(read(data), countFrom(30, 1000));
}

} // namespace
} // namespace weft::test
