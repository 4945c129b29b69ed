// References come from the C library's long double functions, which follow the same annex of C99 for edge cases, and
// from the definitions in OpenCL C's "Math Functions" and "Edge Case Behavior".
#include "references.h"

#include <cmath>

namespace weft::test {
namespace {

constexpr double exact = 0, rounded = 0.5;

Exact sinPi(Exact x) {
  Exact reduced = std::remainder(x, 2.0L);
  if (std::abs(reduced) > 0.5L) reduced = std::copysign(1.0L, reduced) - reduced;
  return reduced == 0 ? std::copysign(0.0L, x) : std::sin(pi * reduced);
}

Exact cosPi(Exact x) { return std::sin(pi * (0.5L - std::abs(std::remainder(x, 2.0L)))); }

Exact powr(Exact x, Exact y) {
  bool indeterminate = (y == 0 && (x == 0 || std::isinf(x))) || (x == 1 && std::isinf(y));
  return x < 0 || std::isnan(x) || std::isnan(y) || indeterminate ? NAN : std::pow(std::abs(x), y);
}

Exact rootn(Exact x, int n) {
  bool odd = n % 2 != 0;
  if (n == 0 || (x < 0 && !odd)) return NAN;
  return std::copysign(std::pow(std::abs(x), 1.0L / n), odd ? x : 1);
}

Exact fract(const Arguments &a) {
  if (std::isnan(a.x)) return a.x;
  if (a.x == 0 || std::isinf(a.x)) return std::copysign(0.0L, a.x);
  return std::min(a.x - std::floor(a.x), 1 - std::ldexp(1.0L, -a.digits));
}

Exact nextAfter(const Arguments &a) {
  if (std::isnan(a.x) || std::isnan(a.y)) return NAN;
  if (a.x == a.y) return a.y;
  Exact overflow = std::ldexp(1.0L, a.maxExponent + 1);
  Exact from = std::isinf(a.x) ? std::copysign(overflow, a.x) : a.x;
  int exponent = std::max(std::ilogb(std::nextafter(from, a.y)), 1 - a.maxExponent);
  Exact result = from + std::ldexp(a.y > a.x ? 1.0L : -1.0L, exponent - a.digits + 1);
  return result == 0 ? std::copysign(0.0L, a.x) : result;
}

Exact fractionOfFrexp(Exact x) {
  int exponent = 0;
  return std::frexp(x, &exponent);
}

Exact exponentOfFrexp(Exact x) { return x == 0 || !std::isfinite(x) ? 0 : std::ilogb(x) + 1; }

Exact fractionOfModf(Exact x) { return std::copysign(std::isinf(x) ? 0 : x - std::trunc(x), x); }

/// The lowest seven bits of the nearest quotient, with its sign. The C library gives only three.
Exact quotientOfRemquo(Exact x, Exact y) {
  if (!std::isfinite(x) || std::isnan(y) || y == 0) return 0;
  int magnitude = int(std::rint(std::fmod(std::abs(x), 128 * y) / std::abs(y))) % 128;
  return std::signbit(x) == std::signbit(y) ? magnitude : -magnitude;
}

Exact signOfGamma(Exact x) {
  if (x <= 0 && x == std::floor(x)) return 0;
  return x < 0 && std::fmod(std::floor(x), 2.0L) != 0 ? -1 : 1;
}

Exact maxMagnitude(Exact x, Exact y) {
  return std::abs(x) == std::abs(y) || std::isunordered(x, y) ? std::fmax(x, y) : std::abs(x) > std::abs(y) ? x : y;
}

MathFunction unary(const std::string &name, double limit, double halfLimit, Exact (*reference)(Exact)) {
  return {name, name + "(x)", limit, halfLimit, [=](const Arguments &a) { return reference(a.x); }};
}

MathFunction binary(const std::string &name, double limit, double halfLimit, Exact (*reference)(Exact, Exact)) {
  return {name, name + "(x, y)", limit, halfLimit, [=](const Arguments &a) { return reference(a.x, a.y); }};
}

MathFunction withInteger(const std::string &name, double limit, double halfLimit, Exact (*reference)(Exact, int)) {
  return {name, name + "(x, n)", limit, halfLimit, [=](const Arguments &a) { return reference(a.x, a.n); }};
}

MathFunction calledAs(const std::string &expression, MathFunction function) {
  function.expression = expression;
  return function;
}

MathFunction withUnsignedZero(MathFunction function) {
  function.unsignedZero = true;
  return function;
}

MathFunction floatOnly(MathFunction function) {
  function.floatOnly = true;
  return function;
}

Exact reciprocalRoot(Exact x) { return 1 / std::sqrt(x); }

} // namespace

std::vector<MathFunction> mathFunctions() {
  return {
      unary("acos", 4, 2, acosl),
      unary("acosh", 4, 2, acoshl),
      unary("acospi", 5, 2, [](Exact x) { return std::acos(x) / pi; }),
      unary("asin", 4, 2, asinl),
      unary("asinh", 4, 2, asinhl),
      unary("asinpi", 5, 2, [](Exact x) { return std::asin(x) / pi; }),
      unary("atan", 5, 2, atanl),
      binary("atan2", 6, 2, atan2l),
      binary("atan2pi", 6, 2, [](Exact y, Exact x) { return std::atan2(y, x) / pi; }),
      unary("atanh", 5, 2, atanhl),
      unary("atanpi", 5, 2, [](Exact x) { return std::atan(x) / pi; }),
      unary("cbrt", 2, 2, cbrtl),
      unary("ceil", exact, exact, ceill),
      binary("copysign", exact, exact, copysignl),
      unary("cos", 4, 2, cosl),
      unary("cosh", 4, 2, coshl),
      unary("cospi", 4, 2, cosPi),
      unary("erf", 16, 4, erfl),
      unary("erfc", 16, 4, erfcl),
      unary("exp", 3, 2, expl),
      unary("exp10", 3, 2, exp10l),
      unary("exp2", 3, 2, exp2l),
      unary("expm1", 3, 2, expm1l),
      unary("fabs", exact, exact, fabsl),
      binary("fdim", rounded, rounded, fdiml),
      unary("floor", exact, exact, floorl),
      {"fma", "fma(x, y, z)", rounded, rounded, [](const Arguments &a) { return std::fma(a.x, a.y, a.z); }},
      withUnsignedZero(binary("fmax", exact, exact, fmaxl)),
      withUnsignedZero(binary("fmin", exact, exact, fminl)),
      binary("fmod", exact, exact, fmodl),
      {"fract", "fract(x, &second)", rounded, rounded, fract},
      calledAs("(fract(x, &second), second)", unary("fract_whole", exact, exact, floorl)),
      calledAs("frexp(x, &integer)", unary("frexp", exact, exact, fractionOfFrexp)),
      calledAs("(frexp(x, &integer), integer)", unary("frexp_exponent", exact, exact, exponentOfFrexp)),
      binary("hypot", 4, 2, hypotl),
      calledAs("x == 0 || !isfinite(x) ? logb(x) : ilogb(x)", unary("ilogb", exact, exact, logbl)),
      withInteger("ldexp", rounded, rounded, ldexpl),
      // The specification sets no limit. Between its roots on the negative axis the error is only small absolutely.
      calledAs("lgamma(fabs(x))", unary("lgamma", 16, 4, [](Exact x) { return std::lgamma(std::abs(x)); })),
      calledAs("(lgamma_r(x, &integer), integer)", unary("lgamma_r_sign", exact, exact, signOfGamma)),
      unary("log", 3, 2, logl),
      unary("log10", 3, 2, log10l),
      unary("log1p", 2, 2, log1pl),
      unary("log2", 3, 2, log2l),
      unary("logb", exact, exact, logbl),
      withUnsignedZero(binary("maxmag", exact, exact, maxMagnitude)),
      withUnsignedZero(binary("minmag", exact, exact,
                              [](Exact x, Exact y) {
                                return std::abs(x) < std::abs(y) ? x : std::abs(y) < std::abs(x) ? y : std::fmin(x, y);
                              })),
      calledAs("modf(x, &second)", unary("modf", exact, exact, fractionOfModf)),
      calledAs("(modf(x, &second), second)", unary("modf_whole", exact, exact, truncl)),
      calledAs("nan((Bits)n)", unary("nan", exact, exact, [](Exact) -> Exact { return NAN; })),
      {"nextafter", "nextafter(x, y)", exact, exact, nextAfter},
      binary("pow", 16, 4, powl),
      withInteger("pown", 16, 4, [](Exact x, int n) { return std::pow(x, Exact(n)); }),
      binary("powr", 16, 4, powr),
      binary("remainder", exact, exact, remainderl),
      calledAs("remquo(x, y, &integer)", binary("remquo", exact, exact, remainderl)),
      calledAs("(remquo(x, y, &integer), integer)", binary("remquo_quotient", exact, exact, quotientOfRemquo)),
      unary("rint", exact, exact, rintl),
      withInteger("rootn", 16, 4, rootn),
      unary("round", exact, exact, roundl),
      unary("rsqrt", 2, 1, reciprocalRoot),
      unary("sin", 4, 2, sinl),
      calledAs("sincos(x, &second)", unary("sincos", 4, 2, sinl)),
      calledAs("(sincos(x, &second), second)", unary("sincos_cosine", 4, 2, cosl)),
      unary("sinh", 4, 2, sinhl),
      unary("sinpi", 4, 2, sinPi),
      unary("sqrt", rounded, rounded, sqrtl),
      unary("tan", 5, 2, tanl),
      unary("tanh", 5, 2, tanhl),
      unary("tanpi", 6, 2, [](Exact x) { return sinPi(x) / cosPi(x); }),
      unary("tgamma", 16, 4, tgammal),
      unary("trunc", exact, exact, truncl),

      floatOnly(unary("half_cos", 8192, 0, cosl)),
      floatOnly(binary("half_divide", 8192, 0, [](Exact x, Exact y) { return x / y; })),
      floatOnly(unary("half_exp", 8192, 0, expl)),
      floatOnly(unary("half_exp10", 8192, 0, exp10l)),
      floatOnly(unary("half_exp2", 8192, 0, exp2l)),
      floatOnly(unary("half_log", 8192, 0, logl)),
      floatOnly(unary("half_log10", 8192, 0, log10l)),
      floatOnly(unary("half_log2", 8192, 0, log2l)),
      floatOnly(binary("half_powr", 8192, 0, powr)),
      floatOnly(unary("half_recip", 8192, 0, [](Exact x) { return 1 / x; })),
      floatOnly(unary("half_rsqrt", 8192, 0, reciprocalRoot)),
      floatOnly(unary("half_sin", 8192, 0, sinl)),
      floatOnly(unary("half_sqrt", 8192, 0, sqrtl)),
      floatOnly(unary("half_tan", 8192, 0, tanl)),
  };
}

} // namespace weft::test
