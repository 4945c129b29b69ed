#pragma once

#include <string>
#include <string_view>

namespace weft {

/// A 128-bit hash as 32 hexadecimal digits. It detects changes and damage, not forgery.
std::string digest(std::string_view bytes);

} // namespace weft
