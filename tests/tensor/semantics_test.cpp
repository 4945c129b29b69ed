// What stored results cannot show: aliasing under fusion, autograd's rules, streams, graphs and refusals.
#include "tensor/expectations.h"

#include <numeric>
#include <thread>

namespace weft::tensor::test {
namespace {

TEST(Fusion, ADeferredResultKeepsTheValuesFromBeforeAWrite) {
  Tensor x = floats({1, 2, 3, 4}), doubled = x * 2, later = doubled + 1;
  x.narrow(0, 1, 2).fill_(0);
  doubled.add_(x);
  EXPECT_THAT(valuesOf(later), ElementsAre(3, 5, 7, 9));
  EXPECT_THAT(valuesOf(doubled), ElementsAre(3, 4, 6, 12));
}

TEST(Fusion, ViewsOfADeferredResultAndOverlappingCopiesMeanWhatTheySay) {
  Tensor square = (floats({1, 2, 3, 4}) + 0).view({2, 2}), row = square[1];
  square.copy_(square.t());
  EXPECT_THAT(valuesOf(row), ElementsAre(2, 4));
  square.add_(square[0]);
  EXPECT_THAT(valuesOf(square), ElementsAre(2, 6, 3, 7));
}

TEST(Fusion, AConstantMayBeComputedWhileWhatIsMadeFromItIsNot) {
  Tensor one = ones({2, 1, 2}), two = one * 2;
  EXPECT_THAT(valuesOf(one), testing::Each(1));
  EXPECT_THAT(valuesOf(two.view({4}) + 1), ElementsAre(3, 3, 3, 3));
}

TEST(Fusion, AVeryLongChainAndItsHistoryNeedNoDeepStack) {
  Tensor x = floats({0}).requires_grad_(), sum = x;
  for (int step = 0; step < 300; ++step) sum = sum + x + 1;
  sum.backward();
  EXPECT_EQ(sum.item<float>(), 300);
  EXPECT_EQ(x.grad().item<float>(), 301);
  for (int step = 0; step < 200'000; ++step) sum = sum.view({1});
  EXPECT_TRUE(sum.requires_grad());
}

TEST(Fusion, AChainMayUseEachResultSeveralTimes) {
  const std::vector<float> start{0, 1, 2, 3};
  Tensor x = floats(start);
  for (int step = 0; step < 40; ++step) x = where(x > 4, x - 5, x + x);
  std::vector<float> expected = start;
  for (float &value : expected)
    for (int step = 0; step < 40; ++step) value = value > 4 ? value - 5 : value + value;
  EXPECT_THAT(valuesOf(x), testing::ElementsAreArray(expected));
}

TEST(Fusion, LongReductionsComeOutWholeEitherWay) {
  Tensor counts = arange(3 * 20'001).view({3, 20'001});
  EXPECT_EQ(counts.sum().item<int64_t>(), int64_t{60'003} * 60'002 / 2);
  EXPECT_THAT(counts.view({20'001, 3}).amax({0}).to_vector<int64_t>(), ElementsAre(60'000, 60'001, 60'002));
  EXPECT_THAT(counts.argmax(1).to_vector<int64_t>(), testing::Each(20'000));
}

TEST(Fusion, KernelsOfALayoutsOwnAgreeWithTheHost) {
  // The stored cases are so small that their layouts share kernels.
  const Tensor all = arange(1000).to(DType::Float32);
  const Shape sizes{3, 4, 5, 6};
  const std::vector<Shape> layouts{{120, 30, 6, 1}, {1, 3, 12, 60}, {0, 1, 0, 4}, {2, 7, 29, 146}, {0, 0, 0, 0}};
  for (size_t index = 0; index < layouts.size(); ++index) {
    const Shape &first = layouts[index], &second = layouts[(index + 1) % layouts.size()];
    std::vector<float> differences, sums(size_t{3} * 5);
    for (int64_t at = 0; at < 360; ++at) {
      Shape position{at / 120, at / 30 % 4, at / 6 % 5, at % 6};
      auto element = [&](const Shape &strides, int64_t offset) {
        return static_cast<float>(std::inner_product(position.begin(), position.end(), strides.begin(), offset));
      };
      differences.push_back(element(first, 3) - element(second, 1));
      sums[position[0] * 5 + position[2]] += differences.back();
    }
    auto difference = [&] { return all.as_strided(sizes, first, 3) - all.as_strided(sizes, second, 1); };
    EXPECT_EQ(valuesOf(difference()), differences) << index;
    EXPECT_EQ(valuesOf(difference().sum({1, 3})), sums) << index;
  }
}

TEST(Fusion, ReductionsOfVeryLongRowsTakeEachElementOnce) {
  for (int64_t length : {1 << 16, (1 << 16) + 259}) {
    int64_t first = length * (length - 1) / 2;
    EXPECT_THAT(arange(2 * length).view({2, length}).sum({1}).to_vector<int64_t>(),
                ElementsAre(first, first + length * length));
  }
}

TEST(Updates, ManySmallOnesKeepTheirOrderAmongEachOtherAndOtherWork) {
  constexpr int count = 11;
  std::vector<Tensor> tensors;
  std::vector<float> expected;
  for (int index = 0; index < count; ++index) {
    tensors.push_back(full({40}, 1.0 + index).narrow(0, index, 19));
    expected.push_back(1.0F + index);
  }
  std::vector<std::pair<Tensor, float>> readers;
  for (int step = 0; step < 200; ++step) {
    const int target = step / 4 % count, source = step * 7 % count;
    switch (step % 4) {
    case 0: tensors[target].add_(tensors[source]), expected[target] += expected[source]; break;
    case 1: tensors[target].div_(4), expected[target] /= 4; break;
    case 2: tensors[target].sub_(0.5), expected[target] -= 0.5F; break;
    default: tensors[target].mul_(-2), expected[target] *= -2;
    }
    if (step % 90 == 89) readers.emplace_back(tensors[target] * 2, expected[target] * 2);
  }
  for (int index = 0; index < count; ++index) EXPECT_THAT(valuesOf(tensors[index]), testing::Each(expected[index]));
  for (const auto &[reader, value] : readers) EXPECT_THAT(valuesOf(reader), testing::Each(value));
}

TEST(Updates, AShiftedOperandKeepsItsOldValuesAndALongRunLosesNone) {
  const Tensor x = floats({1, 2, 3, 4});
  x.narrow(0, 1, 3).add_(x.narrow(0, 0, 3));
  for (int step = 0; step < 100; ++step) x.add_(1);
  EXPECT_THAT(valuesOf(x.mul_(x)), ElementsAre(101 * 101, 103 * 103, 105 * 105, 107 * 107));
}

TEST(Updates, ThoseOnAnotherStreamAreDoneByItsEventAndBeforeAReplay) {
  const Tensor x = floats({1, 2});
  const Stream own = Stream::current(), other;
  const Graph doubling([&] { x.mul_(2); });
  x.add_(1);
  doubling.replay();
  x.add_(1);
  other.wait_stream(own);
  {
    const StreamGuard guard(other);
    x.mul_(10);
  }
  own.wait_stream(other);
  EXPECT_THAT(valuesOf(x), ElementsAre(50, 70));
}

TEST(Convolution, FillsSeveralBlocksOfChannelsAndPositions) {
  // Small integers, so that the sums are exact.
  auto numbers = [](const Shape &sizes, int period) {
    std::vector<float> values(empty(sizes).numel());
    for (size_t at = 0; at < values.size(); ++at) values[at] = static_cast<float>(at * at % period);
    return values;
  };
  constexpr int outputs = 83, channels = 2, rows = 5, columns = 7;
  const Shape inputSizes{2, channels, rows + 2, 2 * columns + 1}, weightSizes{outputs, channels, 3, 3};
  std::vector<float> x = numbers(inputSizes, 13), w = numbers(weightSizes, 11),
                     expected(size_t{2} * outputs * rows * columns);
  for (size_t at = 0; at < expected.size(); ++at) {
    size_t column = at % columns, row = at / columns % rows, out = at / columns / rows % outputs,
           image = at / columns / rows / outputs;
    for (size_t channel = 0; channel < channels; ++channel)
      for (size_t tap = 0; tap < 9; ++tap)
        expected[at] +=
            w[(out * channels + channel) * 9 + tap] *
            x[((image * channels + channel) * inputSizes[2] + row + tap / 3) * inputSizes[3] + 2 * column + tap % 3];
  }
  EXPECT_EQ(valuesOf(conv2d(from_vector(x, inputSizes), from_vector(w, weightSizes), {}, {.stride = {1, 2}})),
            expected);
}

TEST(Tensor, KeepsChannelsLastNamesAndContentsThroughAResize) {
  Tensor image = ones({2, 3, 4, 5}, {.memory_format = MemoryFormat::ChannelsLast});
  EXPECT_EQ((image * 2).strides(), (Shape{60, 1, 15, 3}));
  EXPECT_FALSE(image.is_contiguous());
  EXPECT_THAT(ones({1, 2}).rename({"N", ""}).clone().names(), ElementsAre("N", ""));
  Tensor grown = floats({1, 2}).pin_memory(), view = grown[1];
  grown.resize_({2, 500})[0].narrow(0, 1, 1).add_(1);
  EXPECT_EQ(view.item<float>(), 3);
  EXPECT_TRUE(grown.is_pinned() && grown.is_alias_of(view));
}

TEST(Tensor, AccessorsReadAndWriteThroughStrides) {
  Tensor matrix = floats({1, 2, 3, 4}).view({2, 2}), before = matrix * 1;
  matrix.t().accessor<float, 2>()(0, 1) = 9;
  EXPECT_EQ((matrix[1].accessor<const float, 1>()(0)), 9);
  EXPECT_THAT(valuesOf(before), ElementsAre(1, 2, 3, 4));
  EXPECT_REFUSED((matrix.accessor<int, 2>()), "float32[2, 2]", "int32");
}

TEST(Tensor, AssigningToAViewCopiesAndTruthValuesComeAndGo) {
  Tensor flags = from_vector<bool>({true, false, false, false}, {2, 2});
  flags[1] = flags[0];
  EXPECT_THAT(flags.to_vector<bool>(), ElementsAre(true, false, true, false));
}

TEST(Tensor, HalvesRoundWhereTheyShould) {
  Options half{DType::Float16};
  EXPECT_TRUE(eq(full({1}, 0.1, half), 0.1).item<bool>());
  EXPECT_EQ(floats({-300, 300}).to(DType::Float16).std().item<float>(), 424.25);
  EXPECT_EQ(gemm(full({1, 1024}, 10, half), full({1024, 1}, 10, half), {.alpha = 1.0 / 1024}).item<float>(), 100);
  EXPECT_EQ((full({1}, 1024, half) / full({}, 65536.0)).item<float>(), 1.0 / 64);
}

TEST(Tensor, Prints) {
  EXPECT_EQ(testing::PrintToString(floats({1, 2.5, -3, 4}).view({2, 2})),
            "tensor([[  1, 2.5],\n        [ -3,   4]], float32[2, 2] on device 0)");
  EXPECT_EQ(testing::PrintToString(arange(2000)),
            "tensor([   0,    1,    2, ..., 1997, 1998, 1999], int64[2000] on device 0)");
}

TEST(Tensor, TheDefaultDtypeDecidesWhatRealsBecome) {
  set_default_dtype(DType::Float64);
  EXPECT_EQ((arange(2) / 2).dtype(), DType::Float64);
  set_default_dtype(DType::Float32);
  EXPECT_EQ(zeros({1}).dtype(), DType::Float32);
}

TEST(Tensor, RefusalsNameTheOperationAndItsOperands) {
  Tensor a = zeros({2, 3}), b = zeros({4}, {DType::Int32});
  EXPECT_REFUSED(a + b, "add", "float32[2, 3]", "int32[4]");
  EXPECT_REFUSED(matmul(a, a), "matmul", "float32[2, 3] on device 0 and float32[2, 3]");
  EXPECT_REFUSED(matmul(a, a.t().to(DType::Int32)), "matmul", "differ in dtype");
  EXPECT_REFUSED(b.mul_(0.5), "mul_", "int32[4]", "float32[4]");
  EXPECT_REFUSED(a[0].expand({2, 3}).add_(1), "add_", "in one place");
  EXPECT_REFUSED(a.t().view({6}), "view", "needs a copy");
  EXPECT_REFUSED(a.as_strided({7}, {1}), "as_strided");
  EXPECT_REFUSED(a.as_strided({1}, {1}, INT64_MAX), "offset");
  EXPECT_REFUSED(clamp(b.to(DType::UInt8), 0, 300), "clamp", "300", "uint8");
  EXPECT_REFUSED(a.index({full({1}, 2)}), "index", "outside");
  EXPECT_REFUSED(cat({a, a.t()}), "cat", "float32[3, 2]");
  EXPECT_REFUSED(zeros({0}).max(), "amax", "float32[0]");
  EXPECT_REFUSED(zeros({1LL << 40, 1LL << 40}), "too many");
  EXPECT_REFUSED(inv(ones({2, 2})), "inv", "singular");
  EXPECT_REFUSED(cholesky(-eye(2)), "cholesky", "not positive definite");
  EXPECT_REFUSED(map(a, "no_such_name"), "map", "no_such_name");
  EXPECT_REFUSED(Tensor() + 1, "undefined");
}

TEST(Autograd, HooksDetachingAndAccumulation) {
  Tensor x = floats({1, 2}).requires_grad_(), y = x * x.detach();
  y.register_hook([](const Tensor &g) { return g * 10; });
  y.sum().backward({}, true);
  y.sum().backward();
  EXPECT_THAT(valuesOf(x.grad()), ElementsAre(20, 40));
  EXPECT_REFUSED(y.sum().backward(), "retain_graph");
  NoGradGuard guard;
  EXPECT_FALSE((x * 2).requires_grad());
}

TEST(Autograd, GradientsShareNoMemoryWithEachOtherOrTheSeed) {
  Tensor x = floats({1, 2}).requires_grad_(), y = floats({3, 4}).requires_grad_(), seed = floats({5, 6});
  (x + y).backward(seed);
  x.grad().add_(1);
  y.grad().add_(2);
  EXPECT_THAT(valuesOf(cat({x.grad(), y.grad(), seed})), ElementsAre(6, 7, 7, 8, 5, 6));
}

TEST(Autograd, RefusesWhatWouldGiveAWrongGradient) {
  Tensor x = floats({1, 2}).requires_grad_(), factor = floats({3, 4}), product = x * factor;
  factor.add_(1);
  EXPECT_REFUSED(product.sum().backward(), "changed in place");
  EXPECT_REFUSED(x.add_(1), "leaf");
  Tensor base = x + 1, view = base[0];
  EXPECT_REFUSED(view.mul_(2), "view");
  EXPECT_REFUSED(base.mul_(2), "view");
}

TEST(Autograd, AResultThatCameAboutThroughViewsCanBeChangedInPlace) {
  Tensor weight = floats({1, -2}).requires_grad_();
  matmul(eye(2).expand({3, 2, 2}), weight).relu_().sum().backward();
  EXPECT_THAT(valuesOf(weight.grad()), ElementsAre(3, 0));
}

TEST(Random, IsPhiloxWhateverTheShapeAndResumesAtAnOffset) {
  // The first block of the known-answer test of the Random123 library.
  Generator generator(0);
  EXPECT_EQ(rand({1}, {DType::Float64}, &generator).item<double>(),
            static_cast<double>(0xe169c58d6627e8d5 >> 11) / 0x1p53);
  generator.manual_seed(7);
  Generator copy = generator.clone();
  Tensor all = randn({2, 3}, {}, &generator);
  copy.set_offset(3);
  EXPECT_EQ(valuesOf(empty({3}).normal_(0, 1, &copy)), valuesOf(all[1]));
  EXPECT_EQ(generator.get_offset(), 6);
}

TEST(Random, HasTheMomentsThatWereAskedFor) {
  Tensor flat = empty({4000}).uniform_(2, 4), spread = normal(floats({-5, 5}).expand({4000, 2}), floats({1, 3}));
  EXPECT_TRUE(ge(flat, 2).all().item<bool>() && le(flat, 4).all().item<bool>());
  EXPECT_NEAR(flat.mean().item<float>(), 3, 0.05);
  EXPECT_THAT(valuesOf(spread.mean({0})), ElementsAre(FloatNear(-5, 0.08), FloatNear(5, 0.24)));
  EXPECT_THAT(valuesOf(spread.std({0})), ElementsAre(FloatNear(1, 0.06), FloatNear(3, 0.18)));
}

TEST(Streams, EventsOrderThem) {
  Stream side;
  Tensor x = floats({1, 2}), y;
  Event made;
  EXPECT_TRUE(made.query());
  {
    StreamGuard guard(side);
    EXPECT_EQ(Stream::current(), side);
    y = x * 3;
    made.record();
  }
  Stream::current().wait_event(made);
  y.record_stream(Stream::current());
  EXPECT_THAT(valuesOf(y + 1), ElementsAre(4, 7));
  EXPECT_TRUE(made.query());
  y = {};
  Device().synchronize();
  Device().empty_cache();
}

TEST(Streams, ThreadsShareADevice) {
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (float start : {1, 2, 3, 4})
    threads.emplace_back([start] {
      StreamGuard guard{Stream()};
      Tensor x = floats({start, 0});
      for (int step = 0; step < 50; ++step) x.add_(1);
      EXPECT_THAT(valuesOf(x), ElementsAre(start + 50, 50));
    });
}

TEST(Graph, ReplaysATrainingStepOnNewValues) {
  auto train = [](bool isCaptured) {
    Tensor weight = floats({1, -1}).view({2, 1}).detach().requires_grad_(), input = empty({2, 2}), loss;
    Adam optimizer({weight}, {.lr = 0.1});
    std::function<void()> step = [&] {
      optimizer.zero_grad();
      loss = square(matmul(input, weight) - 1).sum();
      loss.backward();
      optimizer.step();
    };
    if (isCaptured) step = [graph = Graph(step)] { graph.replay(); };
    std::vector<float> losses;
    for (float shift : {0, 1, 2}) {
      input.copy_(floats({1, 2, 3, shift}).view({2, 2}));
      step();
      losses.push_back(loss.item<float>());
    }
    return losses;
  };
  std::vector<float> eager = train(false);
  EXPECT_EQ(eager[0], 8);
  EXPECT_THAT(train(true), testing::Pointwise(testing::FloatEq(), eager));
}

TEST(Graph, RefusesWhatItCannotRepeatAndTheStreamGoesOn) {
  EXPECT_REFUSED(Graph([] { ones({1}).item<float>(); }), "cannot be part of a graph");
  Tensor made;
  EXPECT_REFUSED(Graph([&] { made = ones({1}).sum(), made.item<float>(); }), "reading");
  EXPECT_EQ(ones({2}).sum().item<float>(), 2);
}

TEST(Large, MoreThanTwoToThe31ElementsWork) {
  constexpr int64_t count = (int64_t{1} << 31) + 5;
  Tensor flags = zeros({count}, {DType::UInt8});
  flags[count - 2].fill_(3);
  flags.add_(1);
  EXPECT_EQ(flags.sum().item<int64_t>(), count + 3);
  EXPECT_EQ(flags.argmax().item<int64_t>(), count - 2);
}

TEST(TwoDevices, TensorsAndGradientsMoveButDoNotMix) {
  Tensor x = floats({1, 2}).requires_grad_(), there = x.to(Device(1));
  (there * there).sum().backward();
  EXPECT_THAT(valuesOf(x.grad()), ElementsAre(2, 4));
  EXPECT_REFUSED(x + there, "add", "on device 0", "on device 1");
}

} // namespace
} // namespace weft::tensor::test
