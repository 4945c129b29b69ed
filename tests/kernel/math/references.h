#pragma once

#include "formats.h"

#include <functional>
#include <ostream>
#include <string>
#include <vector>

namespace weft::test {

struct Arguments {
  Exact x, y, z;
  int n;
  int digits; ///< The precision of the type under test.
  int maxExponent;
};

/// One result of a math function, with the error in ULP that the specification allows it.
struct MathFunction {
  std::string name;
  /// In terms of `T x, y, z` and `int n`, with `T second` and `int integer` to take second results.
  std::string expression;
  double limit;
  double halfLimit;
  std::function<Exact(const Arguments &)> reference;
  bool floatOnly = false;
  /// Whether a zero may have either sign.
  bool unsignedZero = false;

  friend std::ostream &operator<<(std::ostream &stream, const MathFunction &function) {
    return stream << function.expression;
  }
};

std::vector<MathFunction> mathFunctions();

} // namespace weft::test
