#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <ostream>
#include <string_view>
#include <vector>

namespace weft::test {

/// Holds any value of any OpenCL C scalar type exactly, so that one reference serves all types.
using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64);

constexpr Number infinity = std::numeric_limits<Number>::infinity();
constexpr Number notANumber = std::numeric_limits<Number>::quiet_NaN();

struct Rounding {
  std::string_view suffix;
  Number (*toWhole)(Number);
};

extern const Rounding toNearestEven, towardZero, upward, downward;

/// A scalar type of OpenCL C.
struct ScalarType {
  std::string_view name;
  int bits;
  int digits;          ///< of an integer less its sign, or of a significand
  int maxExponent = 0; ///< as in FLT_MAX_EXP; zero for an integer

  bool isReal() const { return maxExponent != 0; }
  bool isSigned() const { return digits < bits; }
  size_t bytes() const { return bits / 8; }
  Number greatest() const;
  Number least() const;
  Number leastNormal() const;

  /// The distance between this floating-point type's values around `value`.
  Number ulp(Number value) const;

  /// The value of this floating-point type that IEEE 754 rounds `value` to.
  Number round(Number value, const Rounding &rounding = toNearestEven) const;

  /// The value of this type whose representation is the low bits of `pattern`.
  Number fromBits(unsigned long pattern) const;
  unsigned long toBits(Number value) const;

  Number read(const std::byte *memory) const;
  std::vector<std::byte> pack(const std::vector<Number> &values) const;

  /// About a dozen values at the limits of the type and around zero.
  std::vector<Number> edges() const;

  /// Arbitrary bit patterns, the same on every run.
  std::vector<Number> random(size_t count, unsigned seed) const;

  friend std::ostream &operator<<(std::ostream &stream, const ScalarType &type) { return stream << type.name; }
};

constexpr ScalarType charType{"char", 8, 7}, ucharType{"uchar", 8, 8};
constexpr ScalarType shortType{"short", 16, 15}, ushortType{"ushort", 16, 16};
constexpr ScalarType intType{"int", 32, 31}, uintType{"uint", 32, 32};
constexpr ScalarType longType{"long", 64, 63}, ulongType{"ulong", 64, 64};
constexpr ScalarType halfType{"half", 16, 11, 16}, floatType{"float", 32, 24, 128}, doubleType{"double", 64, 53, 1024};

constexpr std::array integerTypes{charType, ucharType, shortType, ushortType, intType, uintType, longType, ulongType};
constexpr std::array realTypes{halfType, floatType, doubleType};
constexpr std::array scalarTypes{charType, ucharType, shortType, ushortType, intType,   uintType,
                                 longType, ulongType, halfType,  floatType,  doubleType};

ScalarType integerType(int bits, bool isSigned);

} // namespace weft::test
