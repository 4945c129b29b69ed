#pragma once

#include <array>
#include <bit>
#include <string>

namespace weft::test {

/// A scalar or vector type of OpenCL C.
struct Type {
  enum class Kind { Signed, Unsigned, Real };

  Kind kind = Kind::Signed;
  unsigned bytes = 4; ///< Of one element.
  unsigned width = 1;

  bool operator==(const Type &) const = default;
  bool isReal() const { return kind == Kind::Real; }
  bool isVector() const { return width > 1; }
  Type withWidth(unsigned other) const { return {kind, bytes, other}; }
  Type element() const { return withWidth(1); }
  Type asSigned() const { return {Kind::Signed, bytes, width}; }
  Type asUnsigned() const { return {Kind::Unsigned, bytes, width}; }
  size_t size() const { return bytes * std::bit_ceil(width); }

  std::string name() const {
    constexpr std::array integers{"char", "short", "int", "long"};
    std::string scalar = isReal() ? (bytes == 4 ? "float" : "double") : integers[std::countr_zero(bytes)];
    return (kind == Kind::Unsigned ? "u" : "") + scalar + (isVector() ? std::to_string(width) : "");
  }
};

inline constexpr Type intType{Type::Kind::Signed, 4};
inline constexpr Type uintType{Type::Kind::Unsigned, 4};

} // namespace weft::test
