// Trains a small convolutional network on handwritten digits, and tests it on others.
// The data is digits.csv.gz of scikit-learn: 8x8 images by E. Alpaydin and C. Kaynak, from the UCI repository.
#include <fmt/core.h>
#include <weft/tensors.h>
#include <zlib.h>

#include <sstream>

namespace {

using namespace weft::tensor;

constexpr int64_t side = 8, pixels = side * side, classes = 10, batch = 32, epochs = 20;
constexpr float goal = 0.97;

/// A row for each image: its pixels from 0 to 16, and its digit.
Tensor readTable(const char *path) {
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path, "r"), gzclose);
  if (!file) throw std::runtime_error(fmt::format("cannot read {}", path));
  std::vector<float> numbers;
  for (std::array<char, 1024> line; gzgets(file.get(), line.data(), line.size());) {
    std::istringstream fields(line.data());
    for (float number = 0; fields >> number; fields.ignore()) numbers.push_back(number);
  }
  return from_vector(numbers, {std::ssize(numbers)}).view({-1, pixels + 1});
}

Tensor imagesOf(const Tensor &rows) { return rows.narrow(1, 0, pixels).reshape({-1, 1, side, side}) / 16; }
Tensor digitsOf(const Tensor &rows) { return rows.select(1, pixels).to(DType::Int64); }

Tensor weights(const Shape &sizes) {
  Tensor values = randn(sizes);
  return (values * std::sqrt(2.0 * sizes[0] / values.numel())).requires_grad_();
}

Tensor biases(int64_t count) { return zeros({count}, {.requires_grad = true}); }

struct Network {
  Tensor operator()(const Tensor &images) const {
    Tensor x = relu(conv2d(images, first, firstBias, {.padding = {1}}));
    x = max_pool(relu(conv2d(x, second, secondBias, {.padding = {1}})), {2, 2});
    return matmul(x.flatten(1), last.t()) + lastBias;
  }

  Tensor first = weights({16, 1, 3, 3}), second = weights({32, 16, 3, 3}), last = weights({classes, 32 * pixels / 4});
  Tensor firstBias = biases(16), secondBias = biases(32), lastBias = biases(classes);
};

bool train(const Tensor &table) {
  Tensor isHeldOut = eq(map(arange(table.size(0)), "x % 5"), 0);
  Tensor training = table.index({eq(isHeldOut, false)}), testing = table.index({isHeldOut});
  Network network;
  Adam optimizer({network.first, network.second, network.last, network.firstBias, network.secondBias, network.lastBias},
                 {.lr = 3e-3});

  // The step is recorded once, and replayed on each batch.
  Tensor rows = empty({batch, pixels + 1}), loss;
  Graph step([&] {
    optimizer.zero_grad();
    loss = cross_entropy(network(imagesOf(rows)), digitsOf(rows));
    loss.backward();
    optimizer.step();
  });
  for (int64_t epoch = 1; epoch <= epochs; ++epoch) {
    Tensor chosen = (rand({training.size(0) / batch, batch}) * training.size(0)).to(DType::Int64);
    for (const Tensor &next : training.index({chosen}).split(1)) {
      rows.copy_(next[0]);
      step.replay();
    }
    fmt::print("\repoch {} of {}: loss {:.4f}", epoch, epochs, loss.item<float>());
    std::fflush(stdout);
  }

  NoGradGuard guard;
  auto accuracy = eq(network(imagesOf(testing)).argmax(1), digitsOf(testing)).to(DType::Float32).mean().item<float>();
  fmt::print("\n{:.1f}% right on {} digits that it did not train on, on {}\n", 100 * accuracy, testing.size(0),
             Device().name());
  return accuracy >= goal;
}

} // namespace

int main(int argc, char **argv) try {
  return train(readTable(argc > 1 ? argv[1] : "/usr/lib/python3/dist-packages/sklearn/datasets/data/digits.csv.gz"))
             ? 0
             : 1;
} catch (const std::exception &error) {
  std::fprintf(stderr, "train-digits: %s\n", error.what());
  return 1;
}
