// Writing through indices and views. The expected values are PyTorch's.
#include "tensor/expectations.h"

namespace weft::tensor::test {
namespace {

Tensor counting(int64_t rows, int64_t columns) {
  return arange(rows * columns).view({rows, columns}).to(DType::Float32).clone();
}

TEST(Indexing, AssigningToTheResultWrites) {
  Tensor t = counting(3, 2), ids = integers({2, 0});
  t.index({ids}) = floats({7, 8});
  EXPECT_THAT(valuesOf(t), ElementsAre(7, 8, 2, 3, 7, 8));
  t.t().index({gt(t.t(), 7)}) = -1;
  t.index({integers({1}), 0}) = 9;
  t[2].slice(0, 1, {}) = 5;
  t.index({0, Slice{0, 1}}) = ones({1, 1, 1});
  EXPECT_THAT(valuesOf(t), ElementsAre(1, -1, 9, 3, 7, 5));
}

TEST(Indexing, AResultThatIsKeptIsACopy) {
  Tensor t = floats({1, 2}), kept = t.index({integers({1})});
  kept.fill_(5);
  kept.contiguous() = 6;
  EXPECT_THAT(valuesOf(cat({t, kept})), ElementsAre(1, 2, 6));
  EXPECT_REFUSED([&] { return t.index({integers({0})}); }() = 1, "index_put_");

  auto owner = std::make_shared<int>(1);
  std::weak_ptr<int> alive = owner;
  Tensor source = from_blob(owner.get(), {1}, {}, [owner](void *) {}, {DType::Int32});
  owner = nullptr;
  source = source.index({integers({0})});
  EXPECT_TRUE(alive.expired());
}

TEST(Indexing, RepeatsKeepTheLastValueOrAccumulate) {
  Tensor ids = integers({1, -2, 0, 1}), values = floats({1, 2, 3, 4});
  for (DType dtype : {DType::Float32, DType::Float16, DType::Int8}) {
    EXPECT_THAT(valuesOf(ones({3}, {dtype}).index_put_({ids}, values)), ElementsAre(3, 4, 1));
    EXPECT_THAT(valuesOf(ones({3}, {dtype}).index_put_({ids}, values, true)), ElementsAre(4, 8, 1));
  }
}

TEST(Indexing, TensorsThatAreApartGoInFrontUnlessTheyHaveNoDimensions) {
  Tensor t = zeros({2, 3, 2}), ids = integers({1, 0});
  t.index_put_({ids, Slice{}, ids}, counting(2, 3));
  EXPECT_THAT(valuesOf(t), ElementsAre(3, 0, 4, 0, 5, 0, 0, 0, 0, 1, 0, 2));
  EXPECT_EQ(t.index({full({}, 1), Slice{}, ids}).sizes(), (Shape{3, 2}));
}

TEST(Indexing, ValuesAndIndicesMayBeTheTargetItself) {
  Tensor t = integers({1, 2, 0}), before = t * 1;
  t.index_put_({t}, t);
  EXPECT_THAT(valuesOf(cat({t, before})), ElementsAre(0, 1, 2, 1, 2, 0));
}

TEST(Indexing, GradientsReachTheOldElementsAndTheValues) {
  for (bool accumulates : {false, true}) {
    Tensor x = floats({1, 2, 3}).requires_grad_(), values = floats({4, 5}).requires_grad_(), ids = integers({2, 0});
    Tensor y = (x * 1).index_put_({ids}, values, accumulates);
    ids.fill_(1);
    y.backward(floats({10, 20, 30}));
    EXPECT_THAT(valuesOf(x.grad()), ElementsAre(accumulates * 10, 20, accumulates * 30));
    EXPECT_THAT(valuesOf(values.grad()), ElementsAre(30, 10));
  }
}

TEST(Indexing, GradientsPassThroughAssignments) {
  Tensor x = floats({1, 2}).requires_grad_(), rows = zeros({3, 2});
  rows[0] = x * 2;
  rows.index({integers({1, 2})}) = x;
  rows.select(1, 1) = x[0];
  EXPECT_THAT(valuesOf(rows), ElementsAre(2, 1, 1, 1, 1, 1));
  rows.backward(counting(3, 2) + 1);
  EXPECT_THAT(valuesOf(x.grad()), ElementsAre(2 + 3 + 5 + 2 + 4 + 6, 0));
  EXPECT_REFUSED(x[0] = 1, "leaf");
  Tensor other = rows[1];
  EXPECT_REFUSED(rows[0] = x, "view");
}

TEST(Indexing, ARefusedWriteChangesNothing) {
  Tensor t = floats({1, 2});
  EXPECT_REFUSED(t.index_put_({integers({0, -3})}, 5), "index_put_: -3 is outside dimension 0 of float32[2]");
  EXPECT_REFUSED(t.index_put_({integers({0})}, t), "index_put_", "float32[2]", "[1]");
  EXPECT_REFUSED(t.index_put_({ones({2}, {DType::UInt8})}, 5), "mask");
  EXPECT_REFUSED(t.expand({2, 2}).index_put_({integers({0})}, 5), "in one place");
  EXPECT_THAT(valuesOf(t), ElementsAre(1, 2));
}

} // namespace
} // namespace weft::tensor::test
