#include "kernel/scalar_type.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <random>

namespace weft::test {

const Rounding toNearestEven{"_rte", rintl}, towardZero{"_rtz", truncl}, upward{"_rtp", ceill},
    downward{"_rtn", floorl};

Number ScalarType::greatest() const {
  return isReal() ? std::ldexp(1 - std::ldexp(1.0L, -digits), maxExponent) : Number(~0UL >> (64 - digits));
}

Number ScalarType::least() const {
  if (isReal()) return -greatest();
  return isSigned() ? -greatest() - 1 : 0;
}

Number ScalarType::leastNormal() const { return std::ldexp(1.0L, 2 - maxExponent); }

Number ScalarType::ulp(Number value) const {
  return std::ldexp(1.0L, std::clamp(std::ilogb(value), 2 - maxExponent, maxExponent - 1) - (digits - 1));
}

Number ScalarType::round(Number value, const Rounding &rounding) const {
  if (!std::isfinite(value)) return value;
  Number rounded = rounding.toWhole(value / ulp(value)) * ulp(value);
  if (std::abs(rounded) <= greatest()) return rounded;
  bool roundsAway = rounding.toWhole(std::copysign(0.75L, value)) != 0;
  return std::copysign(roundsAway ? infinity : greatest(), value);
}

Number ScalarType::fromBits(unsigned long pattern) const {
  if (!isReal()) {
    pattern <<= 64 - bits;
    return isSigned() ? Number(long(pattern) >> (64 - bits)) : Number(pattern >> (64 - bits));
  }
  if (bits == 16) return float(std::bit_cast<_Float16>(uint16_t(pattern)));
  return bits == 32 ? std::bit_cast<float>(uint32_t(pattern)) : std::bit_cast<double>(pattern);
}

unsigned long ScalarType::toBits(Number value) const {
  if (!isReal()) return (value < 0 ? uint64_t(long(value)) : uint64_t(value)) & ~0UL >> (64 - bits);
  if (bits == 16) return std::bit_cast<uint16_t>(_Float16(float(value)));
  return bits == 32 ? std::bit_cast<uint32_t>(float(value)) : std::bit_cast<uint64_t>(double(value));
}

Number ScalarType::read(const std::byte *memory) const {
  unsigned long pattern = 0;
  std::memcpy(&pattern, memory, bytes());
  return fromBits(pattern);
}

std::vector<std::byte> ScalarType::pack(const std::vector<Number> &values) const {
  std::vector<std::byte> memory(values.size() * bytes());
  for (size_t i = 0; i < values.size(); ++i) {
    unsigned long pattern = toBits(values[i]);
    std::memcpy(&memory[i * bytes()], &pattern, bytes());
  }
  return memory;
}

std::vector<Number> ScalarType::edges() const {
  if (isReal())
    return {0, -0.0L, 1, -1, 0.5, 2.5, ulp(0), -leastNormal(), greatest(), least(), infinity, -infinity, notANumber};
  std::vector<Number> values;
  unsigned long top = 1UL << (bits - 1), root = 1UL << bits / 2;
  for (unsigned long pattern : {0UL, 1UL, 2UL, -1UL, -2UL, top - 1, top, top + 1, root - 1, root, root / 2, -root})
    values.push_back(fromBits(pattern));
  return values;
}

std::vector<Number> ScalarType::random(size_t count, unsigned seed) const {
  std::mt19937_64 generator(seed);
  std::vector<Number> values(count);
  for (Number &value : values) value = fromBits(generator());
  return values;
}

ScalarType integerType(int bits, bool isSigned) {
  return *std::ranges::find_if(
      integerTypes, [&](const ScalarType &type) { return type.bits == bits && type.isSigned() == isSigned; });
}

} // namespace weft::test
