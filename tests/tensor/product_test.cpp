// Products and convolutions: BLAS's special factors, long sums, the code that new shapes keep, and messages.
#include "tensor/expectations.h"

#include <cmath>
#include <fstream>

namespace weft::tensor::test {
namespace {

using testing::Each;

/// A single running `float` that starts here takes no notice of a 1.
constexpr double fullFloat = 1 << 24;

/// `fullFloat`, and then ones.
Tensor largeThenOnes(int64_t length) {
  std::vector<float> values(length, 1);
  values[0] = fullFloat;
  return floats(values);
}

SparseTensor denseRow(const Tensor &values) {
  const int64_t length = values.numel();
  return sparse_csr_tensor(from_vector<int64_t>({0, length}, {2}), arange(length), values, {1, length});
}

int64_t mappingCount() {
  std::ifstream maps("/proc/self/maps");
  return std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
}

TEST(Products, AZeroFactorLeavesItsOperandsUnread) {
  Tensor bad = full({2, 2}, NAN), one = ones({2, 2}), five = full({2}, 5.0);
  EXPECT_THAT(valuesOf(gemm(bad, bad, {.alpha = 0, .beta = 1, .c = five})), ElementsAre(5, 5, 5, 5));
  EXPECT_THAT(valuesOf(gemm(bad, bad, {.alpha = 0})), ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(valuesOf(gemv(bad, bad[0], {.alpha = 0, .beta = 1, .c = five})), ElementsAre(5, 5));
  EXPECT_THAT(valuesOf(gemm(one, one, {.alpha = 2.5, .c = bad})), ElementsAre(5, 5, 5, 5));
  Tensor narrow = bad.to(DType::Float16);
  EXPECT_THAT(valuesOf(gemm(narrow, narrow, {.alpha = 0})), ElementsAre(0, 0, 0, 0));
  Tensor a = full({2, 2}, INFINITY, {.requires_grad = true}), c = ones({2, 2}, {.requires_grad = true});
  gemm(a, a, {.alpha = 0, .beta = 3, .c = c}).sum().backward();
  EXPECT_THAT(valuesOf(a.grad()), ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(valuesOf(c.grad()), ElementsAre(3, 3, 3, 3));
}

TEST(Products, SmallTermsAfterALargeOneStillCount) {
  constexpr int64_t length = 4096;
  // Only the ones in the first block may be lost.
  const auto isRight = Each(FloatNear(fullFloat + length, length / 2.0 + 2));
  Tensor x = largeThenOnes(length), unit = ones({length});
  EXPECT_THAT(valuesOf(matmul(x.view({1, length}), ones({length, 2}))), isRight);
  EXPECT_THAT(valuesOf(conv(x.view({1, length, 1}), unit.view({1, length, 1}))), isRight);
  EXPECT_THAT(valuesOf(matmul(denseRow(x), unit)), isRight);

  SparseTensor site = sparse_coo_tensor(zeros({4, 1}, {DType::Int64}), x.view({1, length}), {1, 1, 1, 1, length});
  EXPECT_THAT(valuesOf(submanifold_conv3d(site, unit.view({1, 1, 1, length, 1})).values()), isRight);
  Tensor stored = ones({1}, {.requires_grad = true});
  matmul(denseRow(stored), x.view({1, length})).sum().backward();
  EXPECT_THAT(valuesOf(stored.grad()), isRight);
}

TEST(Large, SumsOfTwentyMillionProductsKeepFourDigits) {
  constexpr int64_t length = 20'000'000;
  const auto isRight = Each(FloatNear(0.1 * length, 0.1 * length * 1e-4));
  Tensor tenths = full({length, 2}, 0.1F), units = ones({length, 2});
  Tensor tenth = tenths.flatten().narrow(0, 0, length), unit = units.flatten().narrow(0, 0, length);
  EXPECT_THAT(valuesOf(matmul(tenths.t(), units)), isRight);
  EXPECT_THAT(valuesOf(matmul(tenth, unit)), isRight);
  EXPECT_THAT(valuesOf(matmul(tenth, units.as_strided({length, 16}, {1, 1}))), isRight);
  EXPECT_THAT(valuesOf(matmul(tenths.view({2, 1, length}), unit)), isRight);
  EXPECT_THAT(valuesOf(dot(tenth, unit)), isRight);
  EXPECT_THAT(valuesOf(gemv(tenths.t(), unit)), isRight);
  Tensor narrow = unit.to(DType::BFloat16);
  EXPECT_THAT(valuesOf(matmul(narrow, narrow)), Each(FloatNear(length, length / 256.0)));
  EXPECT_THAT(valuesOf(matmul(denseRow(tenth), unit)), isRight);
}

TEST(Large, AWeightGradientOverMillionsOfPixelsKeepsFourDigits) {
  Tensor weight = ones({1, 1, 1, 1}, {.requires_grad = true});
  conv2d(full({1, 1, 2000, 2000}, 0.1F), weight).sum().backward();
  EXPECT_NEAR(weight.grad().item<float>(), 4e5, 40);
}

TEST(Large, NewShapesShareTheirCode) {
  auto sweep = [](int64_t first, int64_t end) {
    for (int64_t size = first; size < end; ++size) {
      EXPECT_THAT(valuesOf(matmul(ones({size, size + 1}), ones({size + 1, 2 * size}))), Each(size + 1));
      EXPECT_THAT(valuesOf(conv2d(ones({1, size, 12, size + 2}), ones({4, size, 3, 3}))), Each(9 * size));
    }
  };
  sweep(8, 20);
  const int64_t before = mappingCount();
  sweep(20, 80);
  // Each piece of code is several mappings.
  EXPECT_LT(mappingCount() - before, 60);
}

TEST(Large, OnlyTheFirstBatchesOfTinyMatricesGetTheirOwnCode) {
  Tensor values = randn({1024, 3, 32});
  int64_t before = 0;
  for (int64_t depth = 2; depth <= 32; ++depth) {
    if (depth == 12) before = mappingCount();
    Tensor a = values.narrow(2, 0, depth), b = a.transpose(1, 2);
    // A small batch runs the general code.
    EXPECT_EQ(valuesOf(matmul(a, b)[0]), valuesOf(matmul(a[0], b[0])));
  }
  EXPECT_LT(mappingCount() - before, 40);
}

TEST(Large, AGraphOutlivesTheCacheOfItsKernels) {
  Tensor a = ones({3, 5}), b = ones({5, 7}), product;
  Graph inner([&] { product = matmul(a, b); });
  Tensor pending = matmul(b.t(), b);
  for (int64_t rows = 4; rows < 1200; ++rows) matmul(ones({rows, 5}), b);
  a.fill_(2);
  // Inside another graph, it hands over its kernels and not its command buffer.
  Graph([&] { inner.replay(); }).replay();
  EXPECT_THAT(valuesOf(product), Each(10));
  EXPECT_THAT(valuesOf(pending), Each(5));
}

TEST(Products, MessagesNameTheOperationAndTheCause) {
  Tensor a = ones({2, 3}), square = ones({2, 2});
  EXPECT_REFUSED(matmul(a, a), "matmul:", "rows of 3", "columns of 2");
  EXPECT_REFUSED(matmul(a, ones({})), "matmul:", "must each have a dimension");
  EXPECT_REFUSED(dot(a, square), "dot:", "3 and 2 elements");
  EXPECT_REFUSED(dot(a, ones({4, 3})), "dot:", "do not broadcast", "[2] and [4]");
  EXPECT_REFUSED(gemm(a, a, {.alpha = 0}), "gemm:", "rows of 3", "columns of 2");
  EXPECT_REFUSED(gemm(square, square, {.beta = 1}), "gemm:", "c is undefined");
  EXPECT_REFUSED(gemm(square, square, {.beta = 1, .c = a}), "gemm:", "c is float32[2, 3]", "[2, 2]");
  EXPECT_REFUSED(gemv(a, ones({2})), "gemv:", "rows of 3", "vectors of 2");
  EXPECT_REFUSED(gemv(a, ones({3}, {DType::Int32})), "gemv:", "differ in dtype");
  EXPECT_REFUSED(matmul(denseRow(ones({3})), square), "matmul:", "rows of 3", "columns of 2");
}

TEST(Convolution, MessagesNameTheOperationAndTheCause) {
  Tensor x = ones({1, 4, 5, 5}), weight = ones({6, 4, 3, 3});
  EXPECT_REFUSED(conv2d(x, ones({6, 3, 3, 3})), "conv2d:", "has 4 channels", "takes 3");
  EXPECT_REFUSED(conv(x, weight, {}, {}, 2), "conv:", "has 4 channels", "takes 4 in each of 2 groups");
  EXPECT_REFUSED(conv2d(x, ones({6, 1, 3, 3}), {}, {}, 4), "conv2d:", "6 output channels", "into 4 groups");
  EXPECT_REFUSED(conv2d(x, weight, {}, {}, 0), "conv2d:", "groups is 0");
  EXPECT_REFUSED(conv2d(x[0][0], weight), "conv2d:", "has 2 dimensions", "takes 4");
  EXPECT_REFUSED(conv2d(x, weight[0]), "conv2d:", "has 3 dimensions, not the 4");
  EXPECT_REFUSED(conv2d(x.to(DType::Int32), weight.to(DType::Int32)), "conv2d:", "is not floating-point");
  EXPECT_REFUSED(conv2d(x, weight, ones({4})), "conv2d:", "the bias", "6 output channels");
  EXPECT_REFUSED(conv2d(x, weight, {}, {.stride = {0}}), "conv2d:", "the stride [0]", "outside 1 to");
  EXPECT_REFUSED(conv2d(x, weight, {}, {.padding = {1, 1, 1}}), "conv2d:", "the padding", "2 spatial dimensions");
  EXPECT_REFUSED(conv2d(x, weight, {}, {.dilation = {1, 3}}), "conv2d:", "spans 7 in spatial dimension 1", "has 5");
  EXPECT_REFUSED(max_pool(x.to(DType::Int32), {2, 2}), "max_pool:", "is not floating-point");
  EXPECT_REFUSED(max_pool(ones({4}), {2, 2}), "max_pool:", "fewer dimensions than the kernel");
}

} // namespace
} // namespace weft::tensor::test
