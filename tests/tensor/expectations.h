#pragma once

#include <gmock/gmock.h>
#include <weft/tensors.h>

#include <algorithm>

namespace weft::tensor::test {

using testing::ElementsAre;
using testing::FloatNear;

inline Tensor floats(const std::vector<float> &values) { return from_vector(values, {std::ssize(values)}); }
inline Tensor integers(const std::vector<int64_t> &values) { return from_vector(values, {std::ssize(values)}); }
inline std::vector<float> valuesOf(const Tensor &tensor) { return tensor.to_vector<float>(); }

inline testing::AssertionResult isRefused(const std::function<void()> &action,
                                          std::initializer_list<std::string_view> words) try {
  action();
  return testing::AssertionFailure() << "nothing was thrown";
} catch (const Error &error) {
  bool hasAll = std::ranges::all_of(words, [&](std::string_view word) {
    return std::string_view(error.what()).find(word) != std::string_view::npos;
  });
  return testing::AssertionResult(hasAll) << error.what();
}

/// The expression throws an `Error` whose message has all the words.
#define EXPECT_REFUSED(expression, ...) EXPECT_TRUE(isRefused([&] { (void)(expression); }, {__VA_ARGS__}))

} // namespace weft::tensor::test
