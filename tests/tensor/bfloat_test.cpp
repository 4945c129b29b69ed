// Products of bfloat16, which some CPUs multiply in pairs. The operands are small integers, so that each sum is exact
// and the result is that of `float`, rounded once.
#include "tensor/expectations.h"

namespace weft::tensor::test {
namespace {

constexpr DType bfloat = DType::BFloat16, single = DType::Float32;

/// It starts `offset` elements into its memory.
Tensor smallBfloats(const Shape &sizes, int64_t offset = 0) {
  const int64_t count = zeros(sizes).numel();
  return (randn({offset + count}) * 2).to(DType::Int32).to(bfloat).narrow(0, offset, count).view(sizes);
}

TEST(Large, BfloatLinearLayersReadWeightsInAnyLayout) {
  for (auto [rows, depth, outputs] : {std::array<int64_t, 3>{15, 1190, 83}, {3, 6, 5}, {7, 33, 20}}) {
    const Tensor bias = smallBfloats({outputs});
    for (const Tensor &weight :
         {smallBfloats({outputs, depth}, 2), smallBfloats({outputs, depth}, 1), smallBfloats({depth, outputs}, 3).t(),
          smallBfloats({outputs, depth + 1}).narrow(1, 0, depth), smallBfloats({outputs, depth, 2}).select(2, 0)})
      for (int64_t offset : {0, 1, 4}) {
        const Tensor x = smallBfloats({rows, depth}, offset);
        EXPECT_TRUE(equal(relu(linear(x, weight, bias)),
                          relu(linear(x.to(single), weight.to(single), bias.to(single))).to(bfloat)))
            << "strides " << testing::PrintToString(weight.strides()) << ", and an input at " << offset;
      }
  }
}

TEST(Large, BfloatConvolutionsReadWeightsInAnyLayout) {
  struct Case {
    int64_t channels, outputs, height, width, groups;
  };
  // The third has too many taps to unroll, and the last too few weights in a row for a vector.
  for (auto [channels, outputs, height, width, groups] :
       {Case{70, 45, 3, 3, 1}, {6, 20, 2, 2, 2}, {8, 5, 9, 9, 1}, {12, 17, 1, 1, 1}, {2, 9, 1, 3, 1}}) {
    const Tensor x = smallBfloats({2, 9, 10, channels * groups}, 2).permute({0, 3, 1, 2});
    const Tensor bias = smallBfloats({outputs * groups});
    const Window window{{1, 2}, {1}};
    for (const Tensor &weight : {smallBfloats({outputs * groups, channels, height, width}, 2),
                                 smallBfloats({outputs * groups, height, width, channels}).permute({0, 3, 1, 2}),
                                 smallBfloats({height, width, channels, outputs * groups}, 1).permute({3, 2, 0, 1})})
      EXPECT_TRUE(
          equal(conv2d(x, weight, bias, window, groups),
                conv2d(x.to(single), weight.to(single).contiguous(), bias.to(single), window, groups).to(bfloat)))
          << "strides " << testing::PrintToString(weight.strides());
  }
}

TEST(Large, BfloatGradientsMatchThoseOfFloat) {
  const Tensor x = smallBfloats({2, 6, 5, 7}), filters = smallBfloats({8, 6, 3, 3}), weight = smallBfloats({21, 7});
  const Tensor seed = smallBfloats({2, 8, 5, 7}), otherSeed = smallBfloats({2, 6, 5, 21});
  auto gradientsIn = [&](DType dtype) {
    auto leaf = [&](const Tensor &given) { return given.to(dtype).clone().requires_grad_(); };
    const std::array leaves{leaf(x), leaf(filters), leaf(x), leaf(weight)};
    conv2d(leaves[0], leaves[1], {}, {{1}, {1}}).backward(seed.to(dtype));
    linear(leaves[2], leaves[3]).backward(otherSeed.to(dtype));
    return leaves;
  };
  const auto actual = gradientsIn(bfloat), expected = gradientsIn(single);
  for (size_t i = 0; i < actual.size(); ++i) EXPECT_TRUE(equal(actual[i].grad(), expected[i].grad().to(bfloat))) << i;
}

} // namespace
} // namespace weft::tensor::test
