#include "harness/device.h"
#include "kernel/call_batch.h"

#include <fmt/core.h>

#include <numeric>

namespace weft::test {
namespace {

/// A load and a store that move `size` elements, and whose offsets count in steps of `stride`.
struct Access {
  std::string load, store;
  int size, stride, misalignment;
};

constexpr int rowLength = 64;

/// Passes a vector from constant memory through each other space, to the offset 2 of a row of zeros.
void expectOnlyTheElementsMoved(const ScalarType &type, const std::vector<Access> &accesses, const char *options) {
  std::vector<Number> input(rowLength), expected(accesses.size() * rowLength);
  std::iota(input.begin(), input.end(), 1);
  std::string body;
  for (size_t row = 0; row < accesses.size(); ++row) {
    const Access &access = accesses[row];
    body += fmt::format("{1}({0}(1, input + {2}), 2, scratch + {2});\n"
                        "{1}({0}(2, scratch + {2}), 1, shared + {2});\n"
                        "{1}({0}(1, shared + {2}), 0, own + {2});\n"
                        "{1}({0}(0, own + {2}), 2, output + {3} + {2});\n",
                        access.load, access.store, access.misalignment, row * rowLength);
    for (int i = access.misalignment; i < access.misalignment + access.size; ++i)
      expected[row * rowLength + 2 * access.stride + i] = input[access.stride + i];
  }
  std::string source = fmt::format(R"(
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    kernel void test(constant {0} *input, global {0} *scratch, global {0} *output) {{
      local ulong16 sharedMemory[{1} / 16];
      ulong16 ownMemory[{1} / 16];
      local {0} *shared = (local {0} *)sharedMemory;
      {0} *own = ({0} *)ownMemory;
      {2}
    }})",
                                   type.name, rowLength, body);

  Device device;
  std::vector<std::byte> output(expected.size() * type.bytes());
  device.run(device.build(source, options), 1, 1, type.pack(input), std::vector<std::byte>(rowLength * type.bytes()),
             output);
  EXPECT_EQ(output, type.pack(expected)) << options;
}

// The later version takes the overloads for generic pointers, if the device has them.
constexpr std::array versions{"-cl-std=CL1.2", "-cl-std=CL3.0"};

using LoadAndStore = ForEachType;

TEST_P(LoadAndStore, NeedOnlyTheAlignmentOfAnElement) {
  std::vector<Access> accesses;
  accesses.reserve(vectorSizes.size());
  for (int size : vectorSizes)
    accesses.push_back({fmt::format("vload{}", size), fmt::format("vstore{}", size), size, size, 1});
  for (const char *version : versions) expectOnlyTheElementsMoved(GetParam(), accesses, version);
}

INSTANTIATE_FOR_TYPES(LoadAndStore, scalarTypes);

TEST(HalfLoadAndStore, StepOverAFourthElementOnlyWhenAligned) {
  std::vector<Access> accesses{{"vload_half", "vstore_half", 1, 1, 1}};
  for (int size : vectorSizes) {
    accesses.push_back({fmt::format("vload_half{}", size), fmt::format("vstore_half{}", size), size, size, 1});
    accesses.push_back(
        {fmt::format("vloada_half{}", size), fmt::format("vstorea_half{}", size), size, size == 3 ? 4 : size, 0});
  }
  for (const char *version : versions) expectOnlyTheElementsMoved(halfType, accesses, version);
}

TEST(HalfLoad, GivesEveryHalfExactly) {
  std::vector<Number> patterns(1 << 16);
  std::iota(patterns.begin(), patterns.end(), 0);
  CallBatch batch(ushortType, {patterns});
  batch.addElementwise("vload_half#(0, (half *)&a#)", floatType,
                       [](Number pattern, Number, Number) { return halfType.fromBits(pattern); }, {1, 4});
  batch.check();
}

} // namespace
} // namespace weft::test
