#pragma once

#include <string_view>

namespace weft {

/// Writes a line to standard error if WEFT_LOG asks for it. Any thread may call it.
void log(std::string_view message) noexcept;

/// The same, for a line that another setting has asked for.
void announce(std::string_view message) noexcept;

} // namespace weft
