#pragma once

#include <cstdint>
#include <limits>

namespace weft {

/// What the saturating operations give when the result does not fit. No size or address is this large, so one
/// comparison at the end of a calculation catches an overflow anywhere in it.
inline constexpr uint64_t overflowed = std::numeric_limits<uint64_t>::max();

constexpr uint64_t saturatingAdd(uint64_t left, uint64_t right) {
  uint64_t sum = 0;
  return __builtin_add_overflow(left, right, &sum) ? overflowed : sum;
}

constexpr uint64_t saturatingMultiply(uint64_t left, uint64_t right) {
  uint64_t product = 0;
  return __builtin_mul_overflow(left, right, &product) ? overflowed : product;
}

constexpr uint64_t divideUp(uint64_t value, uint64_t divisor) { return value / divisor + (value % divisor != 0); }

constexpr uint64_t roundUp(uint64_t value, uint64_t multiple) {
  return saturatingMultiply(divideUp(value, multiple), multiple);
}

} // namespace weft
