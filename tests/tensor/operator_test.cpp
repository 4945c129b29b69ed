// Every operation against PyTorch's stored results, and every gradient against finite differences too.
#include "tensor/cases.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>
#include <utility>

namespace weft::tensor::test {
namespace {

using Complex = std::complex<double>;
using Numbers = std::vector<Complex>;

/// Converting on the host spares each comparison some kernels.
Numbers numbersOf(const Tensor &tensor) {
  if (is_complex(tensor.dtype())) return tensor.to_vector<Complex>();
  std::vector<double> reals = tensor.to_vector<double>();
  return {reals.begin(), reals.end()};
}

Tensor withNumbers(const Tensor &like, const Numbers &numbers) {
  if (is_complex(like.dtype())) return from_vector(numbers, like.sizes());
  std::vector<double> reals(numbers.size());
  std::ranges::transform(numbers, reals.begin(), [](Complex number) { return number.real(); });
  return from_vector(reals, like.sizes());
}

const std::map<std::string, Tensor> &stored() {
  static const std::map<std::string, Tensor> tensors = [] {
    std::map<std::string, Tensor> all;
    for (const auto &[name, tensor] : load_safetensors(CASES "/cases.safetensors")) {
      if (!name.ends_with('*')) {
        all[name] = tensor;
        continue;
      }
      std::vector<double> parts = tensor.to_vector<double>();
      all[name.substr(0, name.size() - 1)] = from_bytes(std::as_bytes(std::span(parts)), DType::Complex128,
                                                        {tensor.sizes().begin(), tensor.sizes().end() - 1});
    }
    return all;
  }();
  return tensors;
}

/// A few units in the last place, times what the solvers' condition numbers add.
double toleranceFor(DType dtype) {
  if (dtype < DType::Float16) return 0;
  if (dtype <= DType::BFloat16) return dtype == DType::Float16 ? 1e-3 : 8e-3;
  return dtype == DType::Float32 || dtype == DType::Complex64 ? 2e-6 : 1e-11;
}

void expectClose(const Tensor &actual, const Tensor &expected, const std::string &what) {
  ASSERT_TRUE(actual.defined()) << what;
  ASSERT_EQ(name(actual.dtype()), name(expected.dtype())) << what;
  ASSERT_EQ(actual.sizes(), expected.sizes()) << what;
  auto isClose = [&](Complex have, Complex want) {
    if (!std::isfinite(std::abs(want))) return have == want || (std::isnan(have.real()) && std::isnan(want.real()));
    return std::abs(have - want) <= toleranceFor(expected.dtype()) * (1 + std::abs(want));
  };
  EXPECT_TRUE(std::ranges::equal(numbersOf(actual), numbersOf(expected), isClose)) << what << ":\n"
                                                                                   << actual << "\nis not\n"
                                                                                   << expected;
}

/// The same values at an offset, with gaps, and with the dimensions in memory in reverse order.
Tensor strided(const Tensor &tensor) {
  Shape strides;
  int64_t span = 2;
  for (int64_t size : tensor.sizes()) strides.push_back(std::exchange(span, span * size + 1));
  return tensor.new_empty({span + 3}).as_strided(tensor.sizes(), strides, 3).copy_(tensor).detach();
}

class Case {
public:
  Case(std::string name, const Operation &operation)
      : name_(std::move(name)), operation_(operation), seed_(find("seed")) {
    for (Tensor input; (input = find("input" + std::to_string(inputs_.size()))).defined();) inputs_.push_back(input);
  }

  void compare(Tensor (*arrange)(const Tensor &)) const {
    Tensors leaves;
    for (size_t index = 0; index < inputs_.size(); ++index)
      leaves.push_back(arrange(inputs_[index]).requires_grad_(gradient(index).defined()));
    Tensor result = operation_(leaves);
    expectClose(result, find("result"), name_);
    if (!seed_.defined()) return;
    result.backward(seed_);
    for (size_t index = 0; index < leaves.size(); ++index) {
      if (!gradient(index).defined()) continue;
      expectClose(leaves[index].grad(), gradient(index), name_ + ", gradient " + std::to_string(index));
      if (leaves[index].is_contiguous()) compareWithDifferences(index, leaves[index].grad());
    }
  }

private:
  Tensor find(const std::string &part) const {
    auto found = stored().find(name_ + "/" + part);
    return found == stored().end() ? Tensor() : found->second;
  }
  Tensor gradient(size_t index) const { return find("gradient" + std::to_string(index)); }

  static double inner(const Numbers &first, const Numbers &second) {
    double sum = 0;
    for (size_t index = 0; index < first.size(); ++index) sum += (std::conj(first[index]) * second[index]).real();
    return sum;
  }

  /// Along one random direction, which a wrong element has no chance to be orthogonal to.
  void compareWithDifferences(size_t index, const Tensor &grad) const {
    constexpr double step = 1e-6;
    std::mt19937 random(index);
    std::normal_distribution<double> draw;
    Numbers direction(grad.numel());
    for (Complex &part : direction) part = {draw(random), is_complex(grad.dtype()) ? draw(random) : 0};
    auto valueAt = [&](double distance) {
      Tensors moved = inputs_;
      Numbers numbers = numbersOf(moved[index]);
      for (size_t at = 0; at < numbers.size(); ++at) numbers[at] += distance * direction[at];
      moved[index] = withNumbers(grad, numbers);
      return inner(numbersOf(seed_), numbersOf(operation_(moved)));
    };
    double slope = inner(numbersOf(grad), direction);
    EXPECT_NEAR((valueAt(step) - valueAt(-step)) / (2 * step), slope, 1e-6 * (1 + std::abs(slope)))
        << name_ << ", input " << index;
  }

  const std::string name_;
  const Operation &operation_;
  const Tensor seed_;
  Tensors inputs_;
};

std::string operationOf(const std::string &key) { return key.substr(0, key.find_first_of(":/")); }

struct Operator : testing::TestWithParam<std::string> {};

TEST_P(Operator, AgreesWithPyTorch) {
  std::set<std::string> names;
  for (const auto &[key, tensor] : stored())
    if (operationOf(key) == GetParam()) names.insert(key.substr(0, key.find('/')));
  EXPECT_FALSE(names.empty());
  for (const std::string &name : names) {
    Case one(name, operations().at(GetParam()));
    one.compare([](const Tensor &tensor) { return tensor.detach(); });
    SCOPED_TRACE("strided");
    one.compare(strided);
  }
}

std::vector<std::string> operationNames() {
  std::vector<std::string> names;
  for (const auto &[name, operation] : operations()) names.push_back(name);
  return names;
}

INSTANTIATE_TEST_SUITE_P(Each, Operator, testing::ValuesIn(operationNames()),
                         [](const auto &info) { return info.param; });

TEST(Operators, EachStoredCaseHasOne) {
  for (const auto &[key, tensor] : stored()) EXPECT_TRUE(operations().contains(operationOf(key))) << key;
}

} // namespace
} // namespace weft::tensor::test
