#pragma once

#include <string_view>

namespace weft::tensor::detail {

/// For a file that is not of the format that was asked for, says what it is from its first bytes, as in "it is an HTML
/// page". Empty if they give no hint.
std::string_view identifyFile(std::string_view start);

} // namespace weft::tensor::detail
