// Where there is no right answer there is an error: bad data on a device, missing derivatives, and stale graphs.
#include "tensor/expectations.h"

#include <cmath>

namespace weft::tensor::test {
namespace {

Tensor lossOf(int64_t label) { return cross_entropy(zeros({2, 3}), integers({0, label})); }

TEST(CrossEntropy, PaddingRowsDoNotCount) {
  Tensor logits = floats({1, 2, 3, 1, 2, 3}).view({2, 3}).requires_grad_();
  Tensor loss = cross_entropy(logits, integers({2, -100}));
  loss.backward();
  EXPECT_NEAR(loss.item<float>(), 0.407606, 1e-6);
  EXPECT_THAT(valuesOf(logits.grad()),
              ElementsAre(FloatNear(0.0900306, 1e-6), FloatNear(0.2447285, 1e-6), FloatNear(-0.334759, 1e-6), 0, 0, 0));
  logits.set_grad({});
  loss = cross_entropy(logits, integers({-100, -100}));
  loss.backward();
  EXPECT_TRUE(std::isnan(loss.item<float>()));
  EXPECT_THAT(valuesOf(logits.grad()), testing::Each(0));
}

TEST(DeviceFaults, EachWayOfWaitingThrowsTheFirstOnce) {
  const Tensor other = floats({1});
  for (const std::function<void()> &wait : std::initializer_list<std::function<void()>>{
           [&] { other.item<float>(); }, [&] { other.accessor<const float, 1>(); },
           [] { Stream::current().synchronize(); }, [] { Device().synchronize(); },
           [] {
             Event event;
             event.record();
             event.synchronize();
           },
           [] {
             Event event;
             for (event.record(); !event.query();) continue;
           }}) {
    for (int64_t label : {1, -1, 3, 2}) lossOf(label);
    EXPECT_REFUSED(wait(), "cross_entropy: the class -1 of row 1 is not among the 3 classes");
    EXPECT_NEAR(lossOf(2).item<float>(), std::log(3), 1e-6);
  }
}

TEST(DeviceFaults, ReachOnlyTheStreamsThatWaitForThem) {
  Stream side;
  Tensor loss;
  {
    StreamGuard guard(side);
    loss = lossOf(3);
  }
  EXPECT_EQ(ones({1}).item<float>(), 1);
  Stream::current().wait_stream(side);
  EXPECT_REFUSED(loss.item<float>(), "class 3");
  side.synchronize();
}

TEST(DeviceFaults, OfAReplayOutlastALaterGoodOne) {
  Tensor x = floats({10, 20, 30}), at = integers({7}), y;
  Graph graph([&] { y = x.index({at}); });
  graph.replay();
  at.fill_(-1);
  graph.replay();
  EXPECT_REFUSED(valuesOf(y), "index: 7 is outside dimension 0 of float32[3]");
  graph.replay();
  EXPECT_THAT(valuesOf(y), ElementsAre(30));
}

TEST(DeviceFaults, EachCheckWorksInAGraph) {
  Tensor matrices = floats({1, 0, 0, 1, 1, 2, 2, 4}).view({2, 2, 2}), target = floats({1, 2});
  auto replayed = [](const std::function<void()> &step) {
    Graph inner(step);
    Graph([&] { inner.replay(); }).replay();
    Stream::current().synchronize();
  };
  EXPECT_REFUSED(replayed([&] { inv(matrices); }), "inv: matrix 1", "singular", "row 1");
  EXPECT_REFUSED(replayed([&] { solve(matrices, target); }), "solve: matrix 1", "singular");
  EXPECT_REFUSED(replayed([&] { cholesky(matrices); }), "cholesky: matrix 1", "not positive definite");
  EXPECT_REFUSED(replayed([] { lossOf(5); }), "class 5");
  EXPECT_REFUSED(replayed([&] { target.index_put_({integers({2})}, 9); }), "index_put_: 2 is outside");
  EXPECT_THAT(valuesOf(target), ElementsAre(1, 2));
}

TEST(DeviceFaults, ANegativeDeviationIsOne) {
  EXPECT_REFUSED(valuesOf(normal(0, floats({1, -1}))), "normal: element 1");
  EXPECT_REFUSED(normal(floats({0}), -1), "normal", "-1");
}

TEST(Graph, AReplayCountsAsAWrite) {
  Tensor weight = floats({2}).requires_grad_(), same = weight.detach(), made;
  Graph graph([&] { made = same.add_(1) * 2; });
  graph.replay();
  Tensor fromInput = weight * weight, fromOutput = weight * made;
  graph.replay();
  EXPECT_REFUSED(fromInput.backward(), "changed");
  EXPECT_REFUSED(fromOutput.backward(), "changed");
}

TEST(Graph, AReplayRenewsWhatItsOwnForwardPassSaved) {
  Tensor weight = floats({2}).requires_grad_(), input = floats({0}), product;
  Graph graph([&] { product = square(weight * input); });
  input.fill_(3);
  graph.replay();
  product.backward({}, true);
  EXPECT_EQ(weight.grad().item<float>(), 36);
  input.fill_(4);
  EXPECT_REFUSED(product.backward(), "changed");
}

TEST(Graph, ReplaysInTheOrderOfTheCurrentStreamFromTheSameConstants) {
  Tensor x = zeros({1 << 16}), total;
  Device().synchronize();
  Graph graph([&] { total = floats({1}).add_(x.sum()); }, Stream());
  for (float value : {1, 2}) {
    x.fill_(value);
    graph.replay();
    EXPECT_EQ(total.item<float>(), value * (1 << 16) + 1);
  }
}

TEST(Graph, RefusesWhatAReplayWouldMiss) {
  Tensor x = floats({1});
  Stream side;
  EXPECT_REFUSED(Graph([&] { StreamGuard(side), x.add_(1); }), "another stream");
  Graph graph([&] { x.add_(1); });
  x.resize_({1000});
  EXPECT_REFUSED(graph.replay(), "resize_");
}

TEST(Streams, TheHostStaysABoundedDistanceAhead) {
  Tensor x = zeros({1 << 10});
  Graph graph([&] { x.add_(1); });
  for (const std::function<void()> &step :
       std::initializer_list<std::function<void()>>{[&] { x.add_(1); }, [&] { graph.replay(); }}) {
    step();
    // Slow work, behind which the steps would pile up.
    run_kernel("kernel void run(global T *x) { for (int i = 0; i < 1 << 24; i++) *x = *x * 0.5f + 1; }", {1}, {x}, {});
    Event early;
    early.record();
    for (int count = 0; count < 600; ++count) step();
    EXPECT_TRUE(early.query());
  }
}

TEST(Autograd, AnOperationWithoutADerivativeRefusesBackward) {
  Tensor x = floats({1, 2}).requires_grad_();
  EXPECT_REFUSED((map(x, "erf(x)") + x).sum().backward(), "map", "erf(x)");
  EXPECT_REFUSED(((x * 1).transform_("erf(x)") + x).sum().backward(), "erf(x)");

  Tensor output = empty({2});
  for (const Tensor &target : {output.view({2, 1}), output})
    run_kernel("kernel void run(global T *y, global T *x) { y[get_global_id(0)] = x[0]; }", {2}, {target}, {x});
  EXPECT_REFUSED((output + x).sum().backward(), "run_kernel", "with_gradient");

  Library library("underived");
  library.def("on_host(Tensor x) -> Tensor", [](const Tensor &given) { return floats(valuesOf(given)); });
  library.def("constant(Tensor x) -> Tensor", [](const Tensor &given) { return ones_like(given); });
  EXPECT_REFUSED((OperatorHandle("underived::on_host").call(x) + x).sum().backward(), "underived::on_host");
  EXPECT_FALSE(OperatorHandle("underived::constant").call(x).requires_grad());
}

TEST(Autograd, AHookKeepsTheSizes) {
  Tensor x = floats({1, 2}).requires_grad_();
  x.register_hook([](const Tensor &g) { return g.sum(); });
  EXPECT_REFUSED(x.sum().backward(), "hook", "float32[]");
}

TEST(Tensor, OptimizersRefuseOptionsThatCannotDescend) {
  Tensor x = floats({1}).requires_grad_();
  EXPECT_REFUSED(Sgd({x}, {.lr = -1}), "Sgd", "lr -1");
  EXPECT_REFUSED(Adam({x}, {.beta2 = 1}), "Adam", "beta 1");
}

TEST(Tensor, AnUndefinedOneIsRefusedByName) {
  const Tensor none, x = ones({2, 2});
#define EXPECT_NAMED(name, expression) EXPECT_REFUSED(expression, name ": ", "undefined")
  EXPECT_NAMED("add", x + none);
  EXPECT_NAMED("gt", gt(none, 1));
  EXPECT_NAMED("where", where(eq(x, 1), none, 1));
  EXPECT_NAMED("exp", exp(none));
  EXPECT_NAMED("relu", relu(none));
  EXPECT_NAMED("mul_", x.mul_(none));
  EXPECT_NAMED("exp_", none.exp_());
  EXPECT_NAMED("copy_", x.copy_(none));
  EXPECT_NAMED("sum", none.sum());
  EXPECT_NAMED("item", none.item<float>());
  EXPECT_NAMED("to_vector", none.to_vector<float>());
  EXPECT_NAMED("accessor", (none.accessor<float, 1>()));
  EXPECT_NAMED("view", none.view({1}));
  EXPECT_NAMED("select", none[0]);
  EXPECT_NAMED("index", x.index({none}));
  EXPECT_NAMED("clone", none.clone());
  EXPECT_NAMED("cat", cat({x, none}));
  EXPECT_NAMED("matmul", matmul(x, none));
  EXPECT_NAMED("solve", solve(x, none));
  EXPECT_NAMED("softmax", softmax(none, 0));
  EXPECT_NAMED("cross_entropy", cross_entropy(x, none));
  EXPECT_NAMED("backward", none.backward());
  EXPECT_NAMED("save_npy", save_npy("unwritten", none));
#undef EXPECT_NAMED
}

} // namespace
} // namespace weft::tensor::test
