// Layers at sizes that reach the edges of their kernels' tiles, against the same sums made of simpler operations.
#include "tensor/expectations.h"

#include <cmath>

namespace weft::tensor::test {
namespace {

void expectNearInScale(const Tensor &actual, const Tensor &expected, float tolerance = 1e-5) {
  ASSERT_EQ(actual.sizes(), expected.sizes());
  EXPECT_LE(abs(actual - expected).max().item<float>(), tolerance * abs(expected).max().item<float>());
}

Tensor plainConvolution(const Tensor &x, const Tensor &weight, int64_t stride, int64_t padding, int64_t groups) {
  Tensor windows = pad(x, Shape(4, padding)).unfold(2, weight.size(2), stride).unfold(3, weight.size(3), stride);
  const int64_t batch = x.size(0), rows = windows.size(2), columns = windows.size(3);
  windows = windows.permute({0, 1, 4, 5, 2, 3}).reshape({batch, groups, -1, rows * columns});
  return matmul(weight.reshape({groups, weight.size(0) / groups, -1}), windows).reshape({batch, -1, rows, columns});
}

TEST(Large, ConvolutionsAndTheirGradientsMatchProductsOfWindows) {
  struct Case {
    int64_t channels, outputs, side, kernel, stride, groups;
  };
  for (auto [channels, outputs, side, kernel, stride, groups] : {Case{70, 45, 9, 3, 1, 1},
                                                                 {48, 80, 7, 3, 1, 1},
                                                                 {144, 32, 11, 3, 1, 1},
                                                                 {160, 32, 13, 3, 1, 1},
                                                                 {3, 20, 35, 7, 2, 1},
                                                                 {300, 270, 5, 1, 1, 1},
                                                                 {24, 18, 8, 3, 2, 2},
                                                                 {19, 19, 9, 3, 1, 19},
                                                                 {10, 10, 21, 5, 2, 10},
                                                                 {35, 35, 21, 5, 2, 35},
                                                                 {2, 5, 19, 18, 1, 1},
                                                                 {9, 17, 16, 8, 8, 1}})
    for (MemoryFormat format : {MemoryFormat::Contiguous, MemoryFormat::ChannelsLast}) {
      SCOPED_TRACE(channels);
      Tensor x = randn({2, channels, side, side + 1}).contiguous(format).requires_grad_();
      Tensor weight = randn({outputs, channels / groups, kernel, kernel}).contiguous(format).requires_grad_();
      const Tensor actual = conv2d(x, weight, {}, {{stride}, {kernel / 2}}, groups), seed = randn(actual.sizes());
      EXPECT_TRUE(actual.is_contiguous(format));
      const Tensor expected = plainConvolution(x, weight, stride, kernel / 2, groups);
      expectNearInScale(actual, expected);
      actual.backward(seed);
      const Tensor toInput = x.grad().clone(), toWeight = weight.grad().clone();
      expected.backward(seed);
      expectNearInScale(2 * toInput, x.grad());
      expectNearInScale(2 * toWeight, weight.grad());
    }
}

TEST(Layers, WindowsThatDoNotOverlapLeaveOutTheRestOfTheImage) {
  for (MemoryFormat format : {MemoryFormat::Contiguous, MemoryFormat::ChannelsLast}) {
    const Tensor x = randn({2, 3, 9, 14}).contiguous(format), weight = randn({5, 3, 4, 4}), bias = randn({5});
    expectNearInScale(relu(conv2d(x, weight, bias, {{4}})),
                      relu(plainConvolution(x, weight, 4, 0, 1) + bias.view({5, 1, 1})));
  }
}

TEST(Layers, ADilatedDepthwiseWindowTakesEveryOtherPixel) {
  for (auto [channels, width] : {std::pair{9, 15}, {17, 130}}) {
    const Tensor x = randn({1, channels, 8, width}), weight = randn({channels, 1, 2, 3}), bias = randn({channels});
    const Tensor spread = zeros({channels, 1, 3, 5});
    spread.slice(2, 0, {}, 2).slice(3, 0, {}, 2).copy_(weight);
    expectNearInScale(conv2d(x, weight, bias, {{1}, {2}, {2}}, channels),
                      plainConvolution(x, spread, 1, 2, channels) + bias.view({-1, 1, 1}));
  }
}

TEST(Large, PoolingAnEmptyImageGivesItsPadding) {
  const Tensor empty = zeros({1, 0, 2, 1 << 20}).permute({0, 3, 1, 2});
  EXPECT_TRUE(equal(max_pool(empty, {2, 2}, {{4}, {1}}), full({1, 1 << 20, 1, 1}, -HUGE_VAL)));
}

TEST(Layers, NormsWithoutAGradientGiveTheSameValues) {
  const Tensor x = (randn({6, 3, 2, 24}) + 3).narrow(0, 1, 5), weight = randn({2, 24}), bias = randn({24, 2}).t();
  const Tensor tracked = x.detach().requires_grad_();
  expectNearInScale(rms_norm(x, {2, 24}, weight, 0.25), rms_norm(tracked, {2, 24}, weight, 0.25));
  expectNearInScale(layer_norm(x, {2, 24}, weight, bias, 0.25), layer_norm(tracked, {2, 24}, weight, bias, 0.25));
  expectNearInScale(layer_norm(x, {3, 2, 24}), layer_norm(tracked, {3, 2, 24}));
}

TEST(Large, AnInfinityInAConvolutionKeepsItsSignAndItsWindow) {
  const Tensor x = ones({1, 32, 6, 6}), weight = -ones({32, 32, 3, 3});
  x.select(1, 5).select(1, 2).select(1, 2).fill_(HUGE_VAL);
  const Tensor expected = full({1, 32, 4, 4}, -288.0);
  expected.narrow(2, 0, 3).narrow(3, 0, 3).fill_(-HUGE_VAL);
  EXPECT_TRUE(equal(conv2d(x, weight), expected));
}

TEST(Large, TranspositionsKeepEachElement) {
  for (int64_t channels : {3, 24}) {
    const Tensor x = arange(2 * channels * 51 * 57).to(DType::Int32).view({2, channels, 51, 57}).clone().add_(0);
    const Tensor turned = x.contiguous(MemoryFormat::ChannelsLast).add_(0);
    EXPECT_EQ(turned.to_vector<int>(), x.to_vector<int>());
    EXPECT_EQ((turned.permute({0, 2, 3, 1}).flatten() / (51 * 57)).to(DType::Int32).narrow(0, 0, 3).to_vector<int>(),
              (std::vector{0, 1, 2}));
    EXPECT_TRUE(equal(turned.narrow(3, 1, 56).contiguous().add_(0), x.narrow(3, 1, 56)));
  }
}

TEST(Layers, WhatFollowsAProductGivesTheSameBitsFusedOrNot) {
  const Tensor x = randn({2, 7, 12}), weight = randn({21, 12}), bias = randn({21}), other = randn({2, 7, 21});
  const std::vector<std::function<Tensor(const Tensor &)>> endings{
      [&](const Tensor &y) { return relu(y * bias + other); },
      [&](const Tensor &y) { return y * tanh(y + y * y); },
      [&](const Tensor &y) { return y.transpose(0, 1) + 1; },
      [&](const Tensor &y) { return y.view({2, 7, 7, 3}) * bias.narrow(0, 0, 3); },
      [&](const Tensor &y) { return y - y.mean(-1, true); },
      [&](const Tensor &y) { return y[1] + linear(x[0], weight); },
      [&](const Tensor &y) { return (y > 0).to(DType::Int16); }};
  const Tensor kept = linear(x, weight, bias);
  expectNearInScale(kept, matmul(x, weight.t()) + bias);
  for (const auto &ending : endings) {
    const Tensor fused = ending(linear(x, weight, bias));
    EXPECT_EQ(valuesOf(fused), valuesOf(ending(kept)));
  }
}

TEST(Layers, ADeferredProductReadsItsOperandsAsTheyWere) {
  const Tensor x = ones({1, 2, 1, 3}), weight = ones({4, 2, 1, 1});
  const Tensor result = conv2d(x, weight) + 1;
  weight.zero_();
  x.copy_(conv2d(x, ones({2, 2, 1, 1})));
  EXPECT_THAT(valuesOf(result), testing::Each(3));
  EXPECT_THAT(valuesOf(x), testing::Each(2));
}

TEST(Large, EachTileOfSumsCoversItsRowsAndColumns) {
  for (int64_t outputs : {8, 32, 45, 64, 160, 288})
    for (int64_t rows : {2, 3, 4, 5, 14, 511}) {
      const Tensor x = randn({rows, 5}), weight = randn({outputs, 5});
      expectNearInScale(linear(x, weight), (x.unsqueeze(1) * weight).sum(-1));
    }
}

TEST(Large, DepthwiseWeightsAreReadInAnyOrderAndTypeAcrossBlocksOfChannels) {
  constexpr int64_t channels = 275;
  const Tensor x = randn({3, channels, 5, 7}).to(DType::BFloat16).to(DType::Float32);
  const Tensor wider = randn({channels + 1, 1, 4, 3}).to(DType::BFloat16).to(DType::Float32);
  const Tensor gapped = wider.narrow(0, 1, channels).narrow(2, 0, 3), weight = gapped.contiguous();
  const Tensor byTaps = weight.permute({2, 3, 1, 0}).contiguous().permute({3, 2, 0, 1});
  const Tensor expected = plainConvolution(x, weight, 1, 1, channels);
  auto convolved = [&](const Tensor &given) { return conv2d(x.to(given.dtype()), given, {}, {{1}, {1}}, channels); };
  for (const Tensor &given : {weight, gapped, byTaps}) expectNearInScale(convolved(given), expected);
  expectNearInScale(convolved(weight.to(DType::BFloat16)).to(DType::Float32), expected, 0x1p-8);
}

TEST(Layers, APoolsGradientFollowsTheIndicesThatItIsGiven) {
  const Tensor x = randn({2, 3, 5, 4}, {.requires_grad = true});
  const Window window{.stride = {1}};
  const auto [values, indices] = max_pool_with_indices(x, {2, 2}, window);
  const Tensor gradient = randn(values.sizes());
  values.backward(gradient);
  for (const Tensor &like : {x, zeros(x.sizes()).contiguous(MemoryFormat::ChannelsLast)})
    EXPECT_EQ(valuesOf(max_pool_gradient(gradient, like, indices, {2, 2}, window)), valuesOf(x.grad()));
  EXPECT_REFUSED(max_pool_gradient(gradient, x, indices, {2, 2}), "max_pool_gradient", "the result's sizes");
  EXPECT_REFUSED(max_pool_gradient(gradient, x, gradient, {2, 2}, window), "max_pool_gradient", "Int64");
}

TEST(Layers, AProductTakesAnOperandAtAnyOffset) {
  const Tensor x = randn({3, 32}), weights = randn({2, 33, 32});
  for (const Tensor &weight : {weights[1], weights.flatten().narrow(0, 1, 64).view({2, 32})}) {
    expectNearInScale(matmul(x, weight.t()), matmul(x, weight.clone().t()));
    expectNearInScale(linear(x, weight), matmul(x, weight.clone().t()));
  }
}

TEST(Large, FusedAttentionMatchesItsProducts) {
  const Tensor query = randn({2, 75, 6, 24}).transpose(1, 2), key = randn({2, 3, 141, 24}),
               value = randn({2, 3, 141, 8});
  for (const AttentionOptions &options :
       {AttentionOptions(), {.is_causal = true}, {randn({2, 1, 1, 141})}, {rand({6, 75, 141}) < 0.02}})
    expectNearInScale(scaled_dot_product_attention(query, key, value, options),
                      scaled_dot_product_attention(query.detach().requires_grad_(), key, value, options));
}

TEST(Large, AttentionForAFewQueriesMatchesItsProducts) {
  const Tensor query = randn({2, 3, 6, 32}).transpose(1, 2), key = randn({2, 3, 200, 32}).narrow(2, 1, 141),
               value = randn({2, 3, 141, 16});
  for (const AttentionOptions &options :
       {AttentionOptions(), {.is_causal = true}, {randn({2, 1, 1, 141})}, {rand({6, 3, 141}) < 0.01}})
    expectNearInScale(scaled_dot_product_attention(query, key, value, options),
                      scaled_dot_product_attention(query.detach().requires_grad_(), key, value, options));
}

TEST(Layers, QuantizedWeightsAreWithinHalfAStepAndMultiplyAsTheyAre) {
  const Tensor weight = randn({11, 256}), bias = randn({11});
  for (auto [bits, group] : {std::pair{4, 128}, {4, 64}, {8, 128}}) {
    const QuantizedWeight quantized = quantize(weight, bits, group);
    EXPECT_EQ(quantized.values.numel() * element_size(quantized.values.dtype()) * 8, weight.numel() * bits);
    const Tensor rounded = dequantize(quantized);
    EXPECT_TRUE(
        (abs(rounded - weight).view({11, -1, group}) <= 0.501 * quantized.scales.unsqueeze(-1)).all().item<bool>());
    // A few rows are rounded to 16 bits, with a scale for each 64 columns.
    for (const Tensor &x : {randn({256}), randn({3, 256})}) {
      const Tensor blocks = x.view({-1, 64}), factor = 32767 / abs(blocks).amax(-1, true);
      const Tensor seen = (map(blocks * factor, "rint(x)") / factor).view(x.sizes());
      expectNearInScale(linear(x, quantized, bias), matmul(seen, rounded.t()) + bias);
    }
    const Tensor many = randn({9, 256});
    expectNearInScale(linear(many, quantized, bias), matmul(many, rounded.t()) + bias);
    EXPECT_TRUE(std::isnan(linear(cat({ones({255}), full({1}, NAN)}), quantized)[0].item<float>()));
  }
  EXPECT_REFUSED(quantize(weight, 3), "quantize", "4 or 8 bits");
  EXPECT_REFUSED(quantize(weight, 8, 96), "quantize", "groups of 96");
}

TEST(Layers, IntegerProductsAreExact) {
  for (auto [left, right, depth] : {std::tuple{DType::Int8, DType::Int8, 600},
                                    {DType::UInt8, DType::Int8, 34},
                                    {DType::UInt8, DType::UInt8, 7},
                                    {DType::Int8, DType::UInt8, 1204},
                                    {DType::UInt8, DType::UInt8, 8}}) {
    const Tensor a = (rand({7, depth}) * 256).to(DType::Int32).to(left),
                 b = (rand({depth, 19}) * 256).to(DType::Int32).to(right);
    EXPECT_EQ(int_mm(a, b).dtype(), DType::Int32);
    EXPECT_TRUE(equal(int_mm(a, b), matmul(a.to(DType::Int32), b.to(DType::Int32))));
  }
}

TEST(Layers, BatchNormMovesItsRunningStatisticsAndThenUsesThem) {
  const Tensor x = floats({1, 3}).view({2, 1}), mean = zeros({1}), variance = ones({1});
  batch_norm(x, mean, variance, {}, {}, true, 0.5);
  EXPECT_THAT(valuesOf(cat({mean, variance})), ElementsAre(1, 1.5));
  EXPECT_THAT(valuesOf(batch_norm(x, mean, variance, {}, {}, false, 0.5, 2.5)), ElementsAre(0, FloatNear(1, 1e-6)));
}

TEST(Random, MultinomialFollowsTheWeights) {
  const Tensor weights = floats({1, 0, 3, 0});
  for (const Tensor &drawn : {multinomial(weights, 2000, true), multinomial(weights.expand({2000, 4}), 1)})
    EXPECT_THAT(valuesOf((drawn.reshape({-1, 1}) == arange(4)).sum(0)),
                ElementsAre(FloatNear(500, 100), 0, FloatNear(1500, 100), 0));
  EXPECT_THAT(valuesOf(sort(multinomial(weights, 2)).values), ElementsAre(0, 2));
  EXPECT_REFUSED(valuesOf(multinomial(-weights, 1)), "multinomial", "negative");
}

TEST(Random, EachReplayDrawsWhatTheOperationWould) {
  Generator recorded(7), plain(7);
  Tensor drawn;
  const Graph inner([&] { drawn = rand({5}, {}, &recorded); }), outer([&] { inner.replay(); });
  for (const Graph *graph : {&inner, &outer, &outer, &inner}) {
    graph->replay();
    EXPECT_EQ(valuesOf(drawn), valuesOf(rand({5}, {}, &plain)));
  }
}

TEST(Optimizer, ItsRateChangesUnderAGraphAndItsStateCarriesOver) {
  const Tensor first = ones({2}, {.requires_grad = true}), second = ones({2}, {.requires_grad = true});
  const AdamW original({first}, {.lr = 0.5}), restored({second}, {.lr = 9});
  first.set_grad(ones({2}));
  const Graph step([&] { original.step(); });
  original.set_lr(0.25);
  step.replay();
  EXPECT_THAT(valuesOf(first), testing::Each(FloatNear(0.75, 1e-6)));
  restored.load_state_dict(original.state_dict());
  second.detach().copy_(first.detach());
  second.set_grad(first.grad().fill_(-3));
  step.replay();
  restored.step();
  EXPECT_EQ(valuesOf(second), valuesOf(first));
  EXPECT_REFUSED(restored.load_state_dict({}), "load_state_dict", "missing");
}

} // namespace
} // namespace weft::tensor::test
