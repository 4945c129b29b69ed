#pragma once

#include <string_view>

namespace weft {

/// Writes a line to standard error if WEFT_LOG asks for it. Any thread may call it.
void log(std::string_view message) noexcept;

} // namespace weft
