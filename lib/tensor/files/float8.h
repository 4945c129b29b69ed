// The 8-bit floating-point formats of safetensors. No dtype is one of them, but bfloat16 holds all their values
// exactly.
#pragma once

#include <string>
#include <string_view>

namespace weft::tensor::detail {

struct Float8;

/// By its name in a header, as "F8_E4M3". Null if there is none.
const Float8 *findFloat8(std::string_view code);

/// Two bytes for each one.
std::string toBFloat16(const Float8 &format, std::string_view bytes);

} // namespace weft::tensor::detail
