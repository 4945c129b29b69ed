#include "harness/device.h"
#include "kernel/group/operations.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <numeric>

namespace weft::test {
namespace {

class WorkGroupOfType : public testing::TestWithParam<ScalarType> {};

TEST_P(WorkGroupOfType, ReductionsScansAndBroadcastsCoverEachGroupOfANonUniformRange) {
  const ScalarType &type = GetParam();
  constexpr std::array<std::string_view, 3> operations{"add", "min", "max"};
  std::string source = fmt::format(R"(#pragma OPENCL EXTENSION cl_khr_fp16 : enable
    #define PUT(value) results[get_global_id(0)] = value, results += get_global_size(0)
    kernel void test(global {0} *results, global const {0} *values) {{
      {0} x = values[get_global_id(0)];
      PUT(work_group_broadcast(x, get_local_size(0) - 1));)",
                                   type.name);
  for (std::string_view operation : operations)
    for (const char *kind : {"reduce", "scan_inclusive", "scan_exclusive"})
      source += fmt::format("PUT(work_group_{}_{}(x));", kind, operation);
  Device device;
  cl::Program program = device.build(source + "}", "-cl-std=CL3.0");

  constexpr size_t groupSize = 75, itemCount = 2 * groupSize + 5;
  std::vector<Number> values = exactOperands(type, itemCount);
  std::vector<std::byte> results(10 * itemCount * type.bytes());
  device.run(program, itemCount, groupSize, results, type.pack(values));
  for (size_t item = 0; item < itemCount; ++item) {
    size_t first = item / groupSize * groupSize, last = std::min(first + groupSize, itemCount) - 1;
    std::vector<Number> expected{values[last]}, found;
    for (std::string_view operation : operations)
      for (size_t end : {last + 1, item + 1, item})
        expected.push_back(std::accumulate(&values[first], values.data() + end, identityOf(operation, type),
                                           [&](Number a, Number b) { return applyOperation(operation, type, a, b); }));
    for (size_t call = 0; call < expected.size(); ++call)
      found.push_back(type.read(&results[(call * itemCount + item) * type.bytes()]));
    ASSERT_EQ(found, expected) << "in work-item " << item;
  }
}

INSTANTIATE_TEST_SUITE_P(, WorkGroupOfType,
                         testing::Values(intType, uintType, longType, ulongType, halfType, floatType, doubleType),
                         testing::PrintToStringParamName());

TEST(WorkGroup, FunctionsOfDifferentTypesFollowEachOtherInALoop) {
  Device device;
  cl::Program program = device.build(R"(kernel void test(global int *data) {
    int x = data[get_local_id(0)];
    while (work_group_any(x > 3))
      x = (x + work_group_scan_exclusive_add((long)x) % 3) / 2 + (work_group_reduce_add(x) > 5000);
    data[get_local_id(0)] = x;
  })",
                                     "-cl-std=CL3.0");
  for (size_t wanted : {1, 7, 16, 17, 256, 1000}) {
    size_t size = std::min(wanted, device.device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>());
    std::vector<int> data(size);
    std::iota(data.begin(), data.end(), 90);
    std::vector<int> expected = data;
    while (std::ranges::max(expected) > 3) {
      int total = std::reduce(expected.begin(), expected.end()), earlier = 0;
      for (int &x : expected) x = (x + std::exchange(earlier, earlier + x) % 3) / 2 + (total > 5000);
    }
    device.run(program, size, size, data);
    EXPECT_EQ(data, expected) << size << " work-items";
  }
}

TEST(WorkGroup, OneWorkItemDecidesAVote) {
  constexpr size_t size = 37;
  Device device;
  std::vector<std::array<int, 2>> results((size + 1) * size);
  device.run(device.build(R"(kernel void test(global int2 *results) {
    bool isChosen = get_local_id(0) == get_group_id(0);
    results[get_global_id(0)] = (int2)(work_group_any(isChosen ? -8 : 0) != 0, work_group_all(isChosen ? 0 : 2) != 0);
  })",
                          "-cl-std=CL3.0"),
             results.size(), size, results);
  for (size_t item = 0; item < results.size(); ++item) {
    bool hasChosen = item / size < size;
    ASSERT_EQ(results[item], (std::array<int, 2>{hasChosen, !hasChosen})) << "in work-item " << item;
  }
}

TEST(WorkGroup, ThreeDimensionsAreOrderedByTheLinearId) {
  Device device;
  cl::Program program = device.build(R"(kernel void test(global int4 *results) {
    int id = get_local_linear_id();
    results[id] = (int4)(work_group_broadcast(id, 2, 1), work_group_broadcast(id, 1, 2, 1),
                         work_group_scan_inclusive_add(id), work_group_reduce_add(id));
  })",
                                     "-cl-std=CL3.0");
  for (int x : {3, 8, 20, 32}) {
    int items = x * 4 * 2;
    std::vector<std::array<int, 4>> results(items);
    device.run(program, cl::NDRange(x, 4, 2), cl::NDRange(x, 4, 2), results);
    for (int id = 0; id < items; ++id)
      ASSERT_EQ(results[id], (std::array{x + 2, 6 * x + 1, id * (id + 1) / 2, items * (items - 1) / 2}));
  }
}

} // namespace
} // namespace weft::test
