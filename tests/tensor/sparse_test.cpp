// Sparse operations against the dense ones. cases.cpp has the comparisons with PyTorch and SciPy.
#include "tensor/expectations.h"

#include <random>

namespace weft::tensor::test {
namespace {

using Tensors = std::vector<Tensor>;
using Longs = std::vector<int64_t>;

Tensor longs(const Longs &values, const Shape &sizes) { return from_vector(values, sizes); }
Tensor longs(const Longs &values) { return longs(values, {std::ssize(values)}); }

void expectClose(const Tensor &actual, const Tensor &expected) {
  ASSERT_EQ(actual.sizes(), expected.sizes());
  EXPECT_EQ(actual.dtype(), expected.dtype());
  EXPECT_THAT(actual.to_vector<double>(), testing::Pointwise(testing::DoubleNear(1e-10), expected.to_vector<double>()));
}

/// Draws on the host, which spares the devices some kernels.
class Sparse : public testing::TestWithParam<DType> {
protected:
  /// None is zero.
  Tensor reals(const Shape &sizes) {
    std::vector<double> values(std::accumulate(sizes.begin(), sizes.end(), int64_t{1}, std::multiplies()));
    for (double &value : values) value = (static_cast<double>(random_() % 100'000) - 49'999.5) / 32'000;
    return from_vector(values, sizes).requires_grad_();
  }

  /// In no order, and with repeats.
  SparseTensor draw(const Shape &sizes, int64_t sparseDims, int64_t count) {
    Longs indices;
    for (int64_t at = 0; at < sparseDims * count; ++at) indices.push_back(random_() % sizes[at / count]);
    Shape values(sizes.begin() + sparseDims, sizes.end());
    values.insert(values.begin(), count);
    return sparse_coo_tensor(longs(indices, {sparseDims, count}).to(GetParam()), reals(values), sizes);
  }

  /// By way of dense operations alone.
  static Tensor densely(const SparseTensor &x) {
    Longs indices = x.indices().to_vector<int64_t>();
    int64_t places = 1;
    Longs keys(x.nnz());
    for (int64_t dim = 0; dim < x.sparse_dim(); places *= x.sizes()[dim++])
      for (int64_t at = 0; at < x.nnz(); ++at) keys[at] = keys[at] * x.sizes()[dim] + indices[dim * x.nnz() + at];
    Tensor spread = eq(arange(places).unsqueeze(1), longs(keys)).to(DType::Float64);
    return matmul(spread, x.values().unsqueeze(-1).flatten(1)).reshape(x.sizes());
  }

  /// The results, and the gradients of the leaves.
  void expectSame(const Tensor &actual, const Tensor &expected, const Tensors &leaves) {
    expectClose(actual, expected);
    Tensor seed = reals(expected.sizes()).detach();
    std::array<Tensors, 2> gradients;
    for (size_t side = 0; side < 2; ++side) {
      for (const Tensor &leaf : leaves) leaf.set_grad(zeros_like(leaf));
      (side ? expected : actual).backward(seed, true);
      for (const Tensor &leaf : leaves) gradients[side].push_back(leaf.grad());
    }
    for (size_t index = 0; index < leaves.size(); ++index) expectClose(gradients[0][index], gradients[1][index]);
  }

private:
  std::mt19937 random_{static_cast<unsigned>(GetParam())};
};

TEST_P(Sparse, ConversionsKeepValuesAndGradients) {
  for (auto [sizes, sparseDims, count] :
       {std::tuple{Shape{2, 5, 7}, 3, 150}, {{6, 4, 3}, 2, 20}, {{9, 9}, 2, 0}, {{3}, 0, 2}}) {
    SparseTensor x = draw(sizes, sparseDims, count);
    Tensor dense = densely(x);
    expectSame(x.to_dense(), dense, {x.values()});
    EXPECT_TRUE(equal(to_sparse(dense, sparseDims, GetParam()).indices(), x.coalesce().indices()));
    expectSame(to_sparse(dense, sparseDims, GetParam()).to_dense(), dense, {x.values()});
    if (x.dense_dim()) continue;
    SparseTensor csr = x.to_sparse_csr();
    EXPECT_EQ(csr.crow_indices().dtype(), GetParam());
    EXPECT_TRUE(equal(csr.crow_indices(), to_sparse_csr(dense).crow_indices()));
    expectSame(sparse_csr_tensor(csr.crow_indices(), csr.col_indices(), csr.values(), sizes).to_sparse_coo().to_dense(),
               dense, {x.values()});
  }
}

TEST_P(Sparse, ArithmeticMatchesDense) {
  for (auto [sparseDims, count] : {std::pair{3, 30}, {2, 9}, {3, 0}}) {
    SparseTensor coo = draw({2, 5, 4}, sparseDims, 25), b = draw({2, 5, 4}, sparseDims, count);
    SparseTensor a = sparseDims == 3 ? coo.to_sparse_csr() : coo;
    Tensor x = densely(coo), y = densely(b), full = reals({2, 5, 4});
    Tensors leaves{coo.values(), b.values(), full};
    expectSame((a + b).to_dense(), x + y, leaves);
    expectSame((b - a).to_dense(), y - x, leaves);
    expectSame((a * b).to_dense(), x * y, leaves);
    expectSame((b / to_sparse(full, sparseDims)).to_dense(), y / full, leaves);
    expectSame((2 * a * full / 4).to_dense(), x * full / 2, leaves);
    expectSame((relu(a) * a + a).to_dense(), relu(x) * x + x, leaves);
    EXPECT_EQ((a + b).format(), a.format());
  }
}

TEST_P(Sparse, ProductsMatchDense) {
  for (const auto &[left, right, count] : {std::tuple{Shape{7, 5}, Shape{5}, 20},
                                           {{7, 5}, {5, 3}, 20},
                                           {{2, 4, 5}, {5, 3}, 15},
                                           {{2, 4, 5}, {2, 5, 3}, 15},
                                           {{7, 5}, {5}, 0}}) {
    SparseTensor a = draw(left, std::ssize(left), count);
    Tensor b = reals(right);
    expectSame(matmul(a, b), matmul(densely(a), b), {a.values(), b});
  }
}

Tensor channelsFirst(const Tensor &x) { return x.permute({0, 4, 1, 2, 3}); }
Tensor channelsLast(const Tensor &x) { return x.permute({0, 2, 3, 4, 1}); }

TEST_P(Sparse, ConvolutionsAndPoolingMatchDense) {
  SparseTensor x = draw({2, 4, 5, 6, 2}, 4, 30);
  Tensor dense = channelsFirst(densely(x)), isStored = ne(dense, 0).any({1}, true);
  Tensor weight = reals({3, 1, 3, 2, 3}), bias = reals({3}), filters = weight.permute({4, 3, 0, 1, 2});
  Tensors leaves{x.values(), weight, bias};

  Window window{.stride = {2, 1, 2}, .padding = {1, 0, 1}, .dilation = {1, 1, 2}};
  Tensor isReached = gt(max_pool(isStored.to(DType::Float64), {3, 1, 3}, window), 0);
  SparseTensor y = sparse_conv3d(x, weight, bias, window);
  EXPECT_EQ(y.nnz(), isReached.sum().item<int64_t>());
  expectSame(y.to_dense(), channelsLast(conv(dense, filters, bias, window) * isReached), leaves);
  expectSame(submanifold_conv3d(x, weight, bias, {1, 1, 2}).to_dense(),
             channelsLast(conv(dense, filters, bias, {.padding = {1, 0, 2}, .dilation = {1, 1, 2}}) * isStored),
             leaves);
  expectSame(sparse_max_pool3d(x, {3, 1, 3}, window).to_dense(),
             channelsLast(where(isReached, max_pool(where(isStored, dense, -INFINITY), {3, 1, 3}, window), 0)), leaves);

  SparseTensor none = draw({1, 4, 4, 4, 2}, 4, 0);
  expectSame(sparse_conv3d(submanifold_conv3d(sparse_max_pool3d(none, {1}), reals({1, 1, 1, 2, 2})), weight).to_dense(),
             zeros({1, 2, 4, 2, 3}, {DType::Float64}) * weight.sum(), {weight});
}

INSTANTIATE_TEST_SUITE_P(Indices, Sparse, testing::Values(DType::Int32, DType::Int64),
                         [](const auto &info) { return std::string(name(info.param)); });

TEST(SparseTensor, CoalesceSortsAndSumsWhateverTheDtype) {
  for (DType dtype : {DType::Int8, DType::Float16, DType::Float32, DType::Complex64}) {
    SparseTensor x = sparse_coo_tensor(longs({2, 0, 2, 0, 1, 1, 1, 0}, {2, 4}), floats({1, 2, 4, 8}).to(dtype), {3, 2});
    EXPECT_FALSE(x.is_coalesced());
    x = x.coalesce();
    EXPECT_TRUE(x.is_coalesced());
    EXPECT_THAT(valuesOf(x.indices()), ElementsAre(0, 0, 2, 0, 1, 1));
    EXPECT_THAT(valuesOf(x.to_dense()), ElementsAre(8, 2, 0, 0, 0, 5));
    EXPECT_EQ(x.dtype(), dtype);
  }
}

TEST(SparseTensor, CsrMayHaveUnsortedColumnsAndBatchesOfAnyCount) {
  SparseTensor x =
      sparse_csr_tensor(longs({0, 3, 3, 0, 0, 1}, {2, 3}), longs({1, 0, 1, 1}), floats({1, 2, 4, 8}), {2, 2, 2});
  EXPECT_THAT(valuesOf(x.to_dense()), ElementsAre(2, 5, 0, 0, 0, 0, 0, 8));
  EXPECT_THAT(valuesOf(x.coalesce().crow_indices()), ElementsAre(0, 2, 2, 0, 0, 1));
  EXPECT_THAT(valuesOf(matmul(x, floats({1, 10}))), ElementsAre(52, 0, 0, 80));
}

TEST(SparseTensor, CostsNothingForWhatItDoesNotStore) {
  constexpr int64_t side = 100'000;
  SparseTensor x = sparse_coo_tensor(longs({0, 0, side - 1, side - 1, 5, 5, side - 1, side - 2}, {4, 2}),
                                     floats({1, 2}).unsqueeze(1), {1, side, side, side, 1});
  SparseTensor y = submanifold_conv3d(x + x, arange(27.0).view({3, 3, 3, 1, 1}));
  EXPECT_THAT(valuesOf(y.values()), ElementsAre(4 * 13 + 2 * 14, 4 * 12 + 2 * 13));
  EXPECT_THAT(valuesOf(sparse_max_pool3d(y, {2}).indices()), ElementsAre(0, side / 2 - 1, 2, side / 2 - 1));
}

TEST(SparseTensor, ALaterLayerReusesTheTableAndSoCanBeRecorded) {
  SparseTensor x = to_sparse(arange(8.0).view({1, 2, 2, 2, 1}), 4);
  Tensor weight = ones({2, 2, 2, 1, 1}), result;
  auto layers = [&] { result = sparse_conv3d(relu(submanifold_conv3d(x, ones({1, 1, 1, 1, 1}))), weight).values(); };
  EXPECT_REFUSED(Graph(layers), "cannot be part of a graph");
  layers();
  Graph graph(layers);
  weight.fill_(2);
  graph.replay();
  EXPECT_THAT(valuesOf(result), ElementsAre(56));
}

TEST(SparseTensor, KeepsItsIndicesWhateverHappensToTheGivenOnes) {
  Tensor indices = longs({1}, {1, 1});
  SparseTensor x = sparse_coo_tensor(indices, floats({5}), {2});
  indices.fill_(99);
  x.indices().fill_(99);
  EXPECT_THAT(valuesOf(x.to_dense()), ElementsAre(0, 5));
}

TEST(SparseTensor, BadInputIsRefused) {
  Tensor two = floats({1, 2});
  EXPECT_REFUSED(sparse_coo_tensor(longs({0, 1, 2, 3}, {2, 2}), two, {2, 3}), "outside dimension 1 of [2, 3]");
  EXPECT_REFUSED(sparse_coo_tensor(longs({0, -1}, {1, 2}), two, {2}), "outside dimension 0");
  EXPECT_REFUSED(sparse_coo_tensor(longs({0}, {1, 1}), two, {2}), "int64[1, 1]", "float32[2]");
  EXPECT_REFUSED(sparse_coo_tensor(two.unsqueeze(0), two, {4}), "int32 or int64");
  EXPECT_REFUSED(sparse_coo_tensor(longs({0, 1}, {1, 2}).to(DType::Int32), two, {int64_t{1} << 32}),
                 "does not fit int32");
  EXPECT_REFUSED(sparse_csr_tensor(longs({0, 3, 2}), longs({0, 1}), two, {2, 2}), "row pointers decrease");
  EXPECT_REFUSED(sparse_csr_tensor(longs({0, 1, 3}), longs({0, 1}), two, {2, 2}), "from 0 to the number of values, 2");
  EXPECT_REFUSED(sparse_csr_tensor(longs({1, 1, 2}), longs({0, 1}), two, {2, 2}), "from 0");
  EXPECT_REFUSED(sparse_csr_tensor(longs({0, 1, 2}), longs({0, 2}), two, {2, 2}), "outside dimension 1");
  SparseTensor matrix = to_sparse(eye(2)), cloud = to_sparse(ones({1, 2, 2, 2, 1}), 4);
  EXPECT_REFUSED(matrix + to_sparse(eye(3)), "add", "sparse float32[2, 2]", "sparse float32[3, 3]");
  EXPECT_REFUSED(matmul(matrix, ones({3})), "matmul", "float32[3]");
  EXPECT_REFUSED(matrix.with_values(ones({3})), "2 indices");
  EXPECT_REFUSED(sparse_conv3d(matrix, ones({1, 1, 1, 1, 1})), "depth, height and width");
  EXPECT_REFUSED(sparse_conv3d(cloud, ones({3, 3, 3, 1, 1})), "does not fit");
  EXPECT_REFUSED(submanifold_conv3d(cloud, ones({2, 2, 2, 1, 1})), "no centre");
  EXPECT_REFUSED(sparse_max_pool3d(cloud, {2}, {.stride = {0}}), "stride");
}

TEST(Large, SparseCoalesceSpansManyChunks) {
  constexpr int64_t count = 300'000, rows = 1000, columns = int64_t{1} << 40;
  std::mt19937_64 random(2); // NOLINT(bugprone-random-generator-seed): a failure must come again.
  Longs indices(2 * count), values(count), keys, sums;
  std::map<int64_t, int64_t> expected;
  for (int64_t at = 0; at < count; ++at) {
    indices[at] = random() % rows;
    indices[count + at] = random() % 300 * 3'000'000'019;
    expected[indices[at] * columns + indices[count + at]] += values[at] = at;
  }
  for (auto [key, sum] : expected) keys.push_back(key), sums.push_back(sum);
  SparseTensor x =
      sparse_coo_tensor(longs(indices, {2, count}), longs(values), {rows, columns}).to_sparse_csr().to_sparse_coo();
  EXPECT_EQ((x.indices()[0] * columns + x.indices()[1]).to_vector<int64_t>(), keys);
  EXPECT_EQ(x.values().to_vector<int64_t>(), sums);
}

TEST(TwoDevices, SparseTensorsAndTheirGradientsCross) {
  Tensor values = floats({1, 2}).requires_grad_();
  SparseTensor moved = sparse_csr_tensor(longs({0, 0, 2}), longs({0, 1}), values, {2, 2}).to(Device(1));
  Tensor product = matmul(moved, floats({3, 4}).to(Device(1)));
  EXPECT_THAT(valuesOf(product), ElementsAre(0, 11));
  product.sum().backward();
  EXPECT_THAT(valuesOf(values.grad()), ElementsAre(3, 4));
}

} // namespace
} // namespace weft::tensor::test
