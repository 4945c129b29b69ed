#pragma once

#include "weft/tensor.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

namespace weft::tensor::detail {

/// `Kind` is `Error` or one of its subclasses.
template <class Kind> [[noreturn]] void throwError(fmt::string_view cause, fmt::format_args values);

template <class Kind = Error, class... Values>
[[noreturn]] void fail(fmt::format_string<Values...> cause, Values &&...values) {
  throwError<Kind>(cause, fmt::make_format_args(values...));
}

template <class Kind = Error, class... Values>
void require(bool holds, fmt::format_string<Values...> cause, Values &&...values) {
  if (!holds) [[unlikely]]
    fail<Kind>(cause, std::forward<Values>(values)...);
}

/// As in "float32[2, 3] on device 0".
std::string describe(const Tensor &tensor);

} // namespace weft::tensor::detail

template <> struct fmt::formatter<weft::tensor::Tensor> : formatter<std::string> {
  auto format(const weft::tensor::Tensor &tensor, format_context &context) const {
    return formatter<std::string>::format(weft::tensor::detail::describe(tensor), context);
  }
};

template <> struct fmt::formatter<weft::tensor::DType> : formatter<std::string_view> {
  auto format(weft::tensor::DType dtype, format_context &context) const {
    return formatter<std::string_view>::format(weft::tensor::name(dtype), context);
  }
};
