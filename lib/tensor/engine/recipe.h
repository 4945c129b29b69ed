#pragma once

#include "weft/tensor.h"

namespace weft::tensor::detail {

/// A kernel that is written out, as opposed to fused.
struct Recipe {
  std::string text;
  std::optional<DType> dtype = {};                             ///< If set, the text follows `arithmeticOn` it.
  std::vector<std::pair<std::string_view, Shape>> macros = {}; ///< Literal names, each for a list of numbers.
  const char *entry = nullptr;                                 ///< Null if the text has only one kernel.

  auto operator<=>(const Recipe &) const = default;
};

} // namespace weft::tensor::detail
