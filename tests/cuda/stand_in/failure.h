#pragma once

#include "devices/cuda/api.h"

#include <fmt/format.h>

#include <stdexcept>

namespace stand_in {

using weft::cuda::Address;
using weft::cuda::Result;

/// What a real driver would answer with an error code.
struct Failure : std::runtime_error {
  Failure(Result result, const std::string &message) : runtime_error(message), result(result) {}
  Result result;
};

template <class... Values>
[[noreturn]] void fail(Result result, fmt::format_string<Values...> text, Values &&...values) {
  throw Failure(result, fmt::format(text, std::forward<Values>(values)...));
}

/// For a rule of CUDA that no input excuses Weft from. The process ends, so that no caller can overlook it.
inline void rule(bool isKept, const char *text) {
  if (isKept) return;
  fmt::print(stderr, "A rule of CUDA is broken: {}\n", text);
  std::abort();
}

} // namespace stand_in
