#include "tensor/files/float8.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace weft::tensor::detail {

struct Float8 {
  /// Which bytes are not numbers.
  enum class Specials {
    Ieee,        ///< The greatest exponent is for infinities and NaNs.
    AllOnes,     ///< Only the greatest magnitude is NaN.
    NegativeZero ///< What would be -0 is NaN.
  };

  float decode(int byte) const {
    // A bare exponent, without a sign or a zero.
    if (fractionBits == 0) return byte == 0xff ? NAN : std::ldexp(1.0F, byte - bias);
    const int magnitude = byte & 0x7f, exponent = magnitude >> fractionBits, one = 1 << fractionBits;
    const int fraction = magnitude % one;
    const float sign = byte == magnitude ? 1 : -1;
    if (specials == Specials::Ieee && exponent == 0x7f >> fractionBits) return fraction ? NAN : sign * INFINITY;
    if (specials == Specials::NegativeZero ? byte == 0x80 : magnitude == 0x7f) return NAN;
    return sign * std::ldexp(static_cast<float>(exponent ? one + fraction : fraction),
                             std::max(exponent, 1) - bias - fractionBits);
  }

  std::string_view code;
  int fractionBits, bias;
  Specials specials;
};

const Float8 *findFloat8(std::string_view code) {
  using enum Float8::Specials;
  static constexpr std::array formats{Float8{"F8_E4M3", 3, 7, AllOnes}, Float8{"F8_E5M2", 2, 15, Ieee},
                                      Float8{"F8_E4M3FNUZ", 3, 8, NegativeZero},
                                      Float8{"F8_E5M2FNUZ", 2, 16, NegativeZero}, Float8{"F8_E8M0", 0, 127, AllOnes}};
  const auto *found = std::ranges::find(formats, code, &Float8::code);
  return found == formats.end() ? nullptr : found;
}

std::string toBFloat16(const Float8 &format, std::string_view bytes) {
  std::array<uint16_t, 256> table{};
  for (int byte = 0; byte < 256; ++byte) table[byte] = std::bit_cast<uint32_t>(format.decode(byte)) >> 16;
  std::string wide(2 * bytes.size(), '\0');
  for (size_t index = 0; index < bytes.size(); ++index)
    std::memcpy(&wide[2 * index], &table[static_cast<uint8_t>(bytes[index])], 2);
  return wide;
}

} // namespace weft::tensor::detail
