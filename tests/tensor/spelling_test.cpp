// C++ as users of libtorch write it, and what the layers refuse.
#include "tensor/expectations.h"

#include <sstream>

namespace weft::tensor::test {
namespace {

TEST(Spelling, OperatorsAndMethodsAreThoseOfLibtorch) {
  Tensor x = tensor({1.0, -2.0, 3.0, -4.0}).view({2, 2}), ids = tensor({1, 1, 0});
  EXPECT_EQ(x.dtype(), DType::Float32);
  EXPECT_EQ(ids.dtype(), DType::Int64);
  x += x;
  x -= 2;
  x *= 3;
  x /= 6;
  EXPECT_THAT(valuesOf(x.relu().sum(1)), ElementsAre(0, 2));
  EXPECT_THAT(valuesOf(x[ids].select(1, 1)), ElementsAre(-5, -5, -3));
  EXPECT_THAT(valuesOf((x > 0) + 2 * (0 == x) + 4 * (x != x.abs())), ElementsAre(2, 4, 1, 4));
  x[x < 0] = 7;
  EXPECT_THAT(valuesOf(x), ElementsAre(0, 7, 2, 7));
  EXPECT_EQ(x.sum({}, true).sizes(), (Shape{1, 1})) << "empty braces still mean all dimensions";
  std::ostringstream text;
  text << x.sizes();
  EXPECT_EQ(text.str(), "[2, 2]");
}

TEST(Layers, DropoutKeepsTheMeanAndItsMaskForTheGradient) {
  Generator generator(5);
  Tensor x = ones({4000}, {.requires_grad = true}), y = dropout(x, 0.75, true, &generator);
  EXPECT_THAT(valuesOf(y), testing::Each(testing::AnyOf(0, 4)));
  EXPECT_NEAR(y.mean().item<float>(), 1, 0.1);
  y.sum().backward();
  EXPECT_EQ(valuesOf(x.grad()), valuesOf(y));
  EXPECT_TRUE(dropout(x, 0.5, false).is_alias_of(x));
  EXPECT_THAT(valuesOf(dropout(x, 1)), testing::Each(0));
}

TEST(Layers, NameWhatTheyRefuse) {
  Tensor x = ones({2, 3});
  EXPECT_REFUSED(valuesOf(embedding(x, tensor({0, -1}))), "embedding", "index -1");
  EXPECT_REFUSED(valuesOf(gather(x, 1, tensor({3}).view({1, 1}))), "gather", "index 3");
  EXPECT_REFUSED(layer_norm(x, {2}), "layer_norm", "[2]");
  EXPECT_REFUSED(layer_norm(x, {3}, ones({1})), "layer_norm", "[3]");
  EXPECT_REFUSED(group_norm(x, 2), "group_norm", "2 groups");
  EXPECT_REFUSED(gelu(x, "fast"), "gelu", "'fast'");
  EXPECT_REFUSED(dropout(x, 2), "dropout", "probability");
  EXPECT_REFUSED(stack({x, x.t()}), "stack", "differ");
  EXPECT_REFUSED(masked_fill(x, x, 0), "masked_fill", "Bool");
  EXPECT_REFUSED(tril(x[0]), "tril", "matrix");
  EXPECT_REFUSED(pow(tensor({2}), -1), "pow", "negative");
}

} // namespace
} // namespace weft::tensor::test
