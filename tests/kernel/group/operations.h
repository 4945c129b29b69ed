// What reductions and scans compute, on the host.
#pragma once

#include "kernel/scalar_type.h"

#include <algorithm>
#include <random>
#include <string_view>

namespace weft::test {

inline Number identityOf(std::string_view operation, const ScalarType &type) {
  if (operation == "min") return type.isReal() ? infinity : type.greatest();
  if (operation == "max") return type.isReal() ? -infinity : type.least();
  return operation == "and" ? type.fromBits(~0UL) : operation == "mul";
}

/// Integers wrap. Floating-point results are exact, so the operands must be such that any order gives them.
inline Number applyOperation(std::string_view operation, const ScalarType &type, Number a, Number b) {
  if (operation == "min") return std::min(a, b);
  if (operation == "max") return std::max(a, b);
  if (type.isReal()) return operation == "add" ? a + b : a * b;
  unsigned long x = type.toBits(a), y = type.toBits(b);
  if (operation == "add") return type.fromBits(x + y);
  if (operation == "mul") return type.fromBits(x * y);
  return type.fromBits(operation == "and" ? x & y : operation == "or" ? x | y : x ^ y);
}

/// Odd integers, whose products never wrap to zero, or floating-point numbers whose sums and products do not round.
inline std::vector<Number> exactOperands(const ScalarType &type, size_t count) {
  constexpr std::array<Number, 8> reals{1, -1, 1, -1, 2, -2, 0.5, -0.5};
  std::mt19937_64 generator(count);
  std::vector<Number> values(count);
  for (Number &value : values) value = type.isReal() ? reals[generator() % 8] : type.fromBits(generator() | 1);
  return values;
}

} // namespace weft::test
