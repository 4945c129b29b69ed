#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace weft {

/// A 128-bit hash as 32 hexadecimal digits. It detects changes and damage, not forgery.
std::string digest(std::string_view bytes);

/// The same hash, as the identifier of what has that name.
std::array<uint8_t, 16> uuidOf(std::string_view name);

} // namespace weft
