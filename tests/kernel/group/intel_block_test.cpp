// The block reads and writes of cl_intel_subgroups and its companions.
#include "harness/device.h"
#include "kernel/group/sub_group_size.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace weft::test {
namespace {

using Bytes = std::vector<cl_uchar>;

struct BlockKind {
  const char *type, *suffix;
  int bytes, maxRows;

  friend std::ostream &operator<<(std::ostream &stream, const BlockKind &kind) {
    return stream << (*kind.suffix ? kind.suffix + 1 : "plain");
  }
};

Bytes randomBytes(size_t count) {
  Bytes bytes(count);
  std::ranges::generate(bytes, std::mt19937(count));
  return bytes;
}

struct IntelBlocks : testing::TestWithParam<BlockKind>, Device {
  const BlockKind kind = GetParam();
  const int width = static_cast<int>(subGroupSize(*this, 0));
  /// There is a block of each height: 1, 2, 4 and so on. The one of `rows` rows starts at row `rows - 1`.
  const int allRows = 2 * kind.maxRows - 1;

  /// Repeats a statement for each height. In it, READ and WRITE are the functions, and `own` is the work-item's value.
  std::string forEachHeight(std::string_view statement) const {
    std::string text;
    for (int rows = 1; rows <= kind.maxRows; rows *= 2)
      text += fmt::format(R"(
        #define READ intel_sub_group_block_read{0}{1}
        #define WRITE intel_sub_group_block_write{0}{1}
        #define own (*(global {2}{1} *)(items + get_global_id(0) * 2 * {5} + {3}))
        {{ int row = {3} - 1; {4} }}
        #undef READ
        #undef WRITE
        #undef own
        )",
                          kind.suffix, rows == 1 ? "" : std::to_string(rows), kind.type, rows, statement, kind.maxRows);
    return text;
  }

  /// Where `own` keeps a row of all the blocks, in bytes.
  int inItems(int item, int row) const { return (item * 2 * kind.maxRows + row + 1) * kind.bytes; }

  /// Runs `statement` on an image of `columns` texels of 4 bytes, with the first block at `corner`.
  void runOnImage(const char *access, const char *statement, Bytes &texels, int columns, cl_int2 corner,
                  Bytes &items) const {
    size_t rows = texels.size() / 4 / columns;
    cl::Image2D image(context, CL_MEM_COPY_HOST_PTR, {CL_RGBA, CL_UNORM_INT8}, columns, rows, 0, texels.data());
    run(build(fmt::format("kernel void test({} image2d_t image, int2 corner, global {} *items) {{ {} }}", access,
                          kind.type, forEachHeight(statement)),
              "-cl-std=CL3.0"),
        width, width, image, corner, items);
    queue.enqueueReadImage(image, true, {}, {size_t(columns), rows, 1}, 0, 0, texels.data());
  }
};

TEST_P(IntelBlocks, RowsOfABufferAreASubGroupApart) {
  constexpr int subGroups = 3;
  // A block goes from `in` through local memory to `out`.
  for (auto [space, options] : {std::pair{"", ""}, {"(generic T *)", "-cl-std=CL3.0"}}) {
    std::string copy = fmt::format(R"(int at = (get_sub_group_id() * {1} + row) * get_max_sub_group_size();
                                      WRITE({0}(staged + at), own = READ({0}(in + at)));
                                      WRITE({0}(out + at), READ({0}(staged + at)));)",
                                   space, allRows);
    const Bytes in = randomBytes(size_t{subGroups} * allRows * width * kind.bytes);
    Bytes out(in.size()), items(inItems(subGroups * width, -1));
    run(build(fmt::format("typedef {} T; kernel void test(global T *in, global T *out, global T *items) {{"
                          "  local T staged[{}]; {} }}",
                          kind.type, in.size() / kind.bytes, forEachHeight(copy)),
              options),
        subGroups * width, subGroups * width, in, out, items);
    EXPECT_EQ(out, in);
    for (int item = 0; item < subGroups * width; item++)
      for (int row = 0; row < allRows; row++)
        for (int byte = 0; byte < kind.bytes; byte++)
          ASSERT_EQ(items[inItems(item, row) + byte],
                    in[((item / width * allRows + row) * width + item % width) * kind.bytes + byte]);
  }
}

TEST_P(IntelBlocks, ReadsOfAnImageStartAtAnyByteAndRepeatTheEdges) {
  int columns = std::max(width * kind.bytes / 4, 2) - 1, rows = allRows - 3;
  Bytes texels = randomBytes(size_t{4} * columns * rows), items(inItems(width, -1));
  for (auto [access, x] : {std::pair{"read_only", -3}, {"read_write", 1}}) {
    runOnImage(access, "own = READ(image, corner + (int2)(0, row));", texels, columns, {{x, -2}}, items);
    for (int row = 0; row < allRows; row++)
      for (int byte = 0; byte < width * kind.bytes; byte++) {
        int texel = std::clamp(row - 2, 0, rows - 1) * columns + std::clamp((x + byte) >> 2, 0, columns - 1);
        ASSERT_EQ(items[inItems(byte / kind.bytes, row) + byte % kind.bytes], texels[4 * texel + ((x + byte) & 3)])
            << "row " << row << ", byte " << byte;
      }
  }
}

TEST_P(IntelBlocks, WritesBeyondAnImageAreDropped) {
  int columns = std::max(width * kind.bytes / 4, 2), rows = allRows - 3;
  Bytes items = randomBytes(inItems(width, -1));
  for (auto [access, x] : {std::pair{"write_only", -4}, {"read_write", 4}}) {
    Bytes texels(size_t{4} * columns * rows), expected = texels;
    runOnImage(access, "WRITE(image, corner + (int2)(0, row), own);", texels, columns, {{x, -2}}, items);
    for (int row = 0; row < rows; row++)
      for (int byte = std::max(-x, 0); byte < std::min(width * kind.bytes, 4 * columns - x); byte++)
        expected[4 * row * columns + x + byte] = items[inItems(byte / kind.bytes, row + 2) + byte % kind.bytes];
    EXPECT_EQ(texels, expected);
  }
}

INSTANTIATE_TEST_SUITE_P(, IntelBlocks,
                         testing::Values(BlockKind{"uchar", "_uc", 1, 16}, BlockKind{"ushort", "_us", 2, 16},
                                         BlockKind{"uint", "", 4, 8}, BlockKind{"uint", "_ui", 4, 8},
                                         BlockKind{"ulong", "_ul", 8, 8}),
                         testing::PrintToStringParamName());

} // namespace
} // namespace weft::test
