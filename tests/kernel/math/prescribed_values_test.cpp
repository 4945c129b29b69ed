// Results that must be exact. The accuracy test already holds zeros, infinities and NaN to that.
#include "formats.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>

namespace weft::test {
namespace {

constexpr Exact infinity = HUGE_VALL;

struct Case {
  std::string expression;
  Exact x, y, expected;
};

class MathValues : public testing::Test {
protected:
  /// The arguments come from a buffer, so that the compiler cannot fold the calls.
  template <class T> std::vector<T> compute(const std::vector<Case> &cases) {
    std::string source = prelude<T>() + "kernel void test(global T *arguments, global T *results) {\n  T x, y;\n";
    std::vector<T> arguments, results(cases.size());
    for (size_t i = 0; i < cases.size(); ++i) {
      arguments.insert(arguments.end(), {T(cases[i].x), T(cases[i].y)});
      source += fmt::format("  x = *arguments++, y = *arguments++, results[{}] = {};\n", i, cases[i].expression);
    }
    device.run(device.build(source + "}"), 1, cl::NullRange, arguments, results);
    return results;
  }

  template <class T> void expectExactIn(const std::vector<Case> &cases) {
    std::vector<T> results = compute<T>(cases);
    for (size_t i = 0; i < cases.size(); ++i)
      EXPECT_EQ(Exact(results[i]), Exact(T(cases[i].expected)))
          << Format<T>::name << ": " << cases[i].expression << " with x = " << cases[i].x << ", y = " << cases[i].y;
  }

  void expectExact(const std::vector<Case> &cases) {
    forEachFormat(device, [&]<class T>() { expectExactIn<T>(cases); });
  }

  Device device;
};

TEST_F(MathValues, FunctionsAreExactAtZeroAndInfinity) {
  expectExact({{"cos(x)", -0.0, 0, 1},
               {"cospi(x)", -0.0, 0, 1},
               {"cosh(x)", -0.0, 0, 1},
               {"exp(x)", -0.0, 0, 1},
               {"exp2(x)", -0.0, 0, 1},
               {"exp10(x)", -0.0, 0, 1},
               {"erfc(x)", 0, 0, 1},
               {"expm1(x)", -infinity, 0, -1},
               {"tanh(x)", -infinity, 0, -1},
               {"erf(x)", -infinity, 0, -1},
               {"erfc(x)", -infinity, 0, 2},
               {"atan(x)", -infinity, 0, -pi / 2},
               {"atanpi(x)", -infinity, 0, -0.5}});
}

TEST_F(MathValues, AxesAndDiagonalsHaveExactAngles) {
  const Case halfTurns[] = {{"", -0.0, 0, 1},
                            {"", -3, -0.0, -1},
                            {"", 0, -3, -0.5},
                            {"", -0.0, 3, 0.5},
                            {"", -infinity, -3, -1},
                            {"", 3, infinity, 0.5},
                            {"", 1, 1, 0.25},
                            {"", -infinity, infinity, 0.75},
                            {"", infinity, -infinity, -0.25}};
  std::vector<Case> cases;
  for (const Case &point : halfTurns) {
    cases.push_back({"atan2pi(y, x)", point.x, point.y, point.expected});
    cases.push_back({"atan2(y, x)", point.x, point.y, point.expected * pi});
  }
  expectExact(cases);
}

TEST_F(MathValues, TrivialPowersAreOne) {
  expectExact({{"pow(x, y)", 1, NAN, 1},
               {"pow(x, y)", NAN, -0.0, 1},
               {"pow(x, y)", -1, -infinity, 1},
               {"pow(x, y)", -7, 0, 1},
               {"pown(x, (int)y)", NAN, 0, 1},
               {"powr(x, y)", 7, -0.0, 1},
               {"powr(x, y)", 1, 1000, 1}});
}

// The specification allows these an error, but programs truncate them to integers or compare them.
TEST_F(MathValues, FamiliarValuesAreExact) {
  expectExact({{"pow(x, y)", 10, 3, 1000},
               {"pow(x, y)", -2, 11, -2048},
               {"pow(x, y)", 45, 2, 2025},
               {"exp2(x)", -9, 0, 0x1p-9},
               {"log2(x)", 2048, 0, 11},
               {"log10(x)", 1000, 0, 3},
               {"cbrt(x)", -27, 0, -3},
               {"tgamma(x)", 6, 0, 120},
               {"acos(x)", -1, 0, pi},
               {"4 * atan(x)", 1, 0, pi}});
}

// Of all doubles, this one is closest to a multiple of pi / 2. Its cosine is from mpmath at 2000 bits.
TEST_F(MathValues, TheHardestAngleIsReducedAccurately) {
  std::vector<double> results = compute<double>({{"cos(x)", std::ldexp(6381956970095103.0L, 797), 0, 0}});
  EXPECT_DOUBLE_EQ(results[0], -4.6871659242546276e-19);
}

TEST_F(MathValues, IlogbReportsItsSpecialValues) {
  expectExact({{"ilogb(x) == FP_ILOGB0", -0.0, 0, 1},
               {"ilogb(x) == FP_ILOGBNAN", NAN, 0, 1},
               {"ilogb(x) == INT_MAX", -infinity, 0, 1}});
}

TEST_F(MathValues, MadMultipliesAndAdds) { expectExact({{"mad(x, y, x)", 3, -5, -12}}); }

TEST_F(MathValues, LgammaReflectsNegativeArguments) {
  std::vector<Case> cases;
  for (Exact x : {-0.25L, -0.75L, -1.5L, -7.125L, -30.5L}) cases.push_back({"lgamma(x)", x, 0, std::lgamma(x)});
  std::vector<double> results = compute<double>(cases);
  for (size_t i = 0; i < cases.size(); ++i) EXPECT_NEAR(results[i], cases[i].expected, 1e-13) << cases[i].x;
}

// Their accuracy is left to the implementation. Weft's is about that of GPUs.
TEST_F(MathValues, NativeFunctionsAreCloseForOrdinaryArguments) {
  constexpr Exact x = 5.25, y = -1.375;
  const std::vector<Case> cases = {
      {"native_cos(x)", x, y, std::cos(x)},        {"native_divide(x, y)", x, y, x / y},
      {"native_exp(x)", x, y, std::exp(x)},        {"native_exp2(y)", x, y, std::exp2(y)},
      {"native_exp10(y)", x, y, std::pow(10, y)},  {"native_log(x)", x, y, std::log(x)},
      {"native_log2(x)", x, y, std::log2(x)},      {"native_log10(x)", x, y, std::log10(x)},
      {"native_powr(x, y)", x, y, std::pow(x, y)}, {"native_recip(x)", x, y, 1 / x},
      {"native_rsqrt(x)", x, y, 1 / std::sqrt(x)}, {"native_sin(x)", x, y, std::sin(x)},
      {"native_sqrt(x)", x, y, std::sqrt(x)},      {"native_tan(x)", x, y, std::tan(x)},
      {"native_exp(x)", -infinity, y, 0},          {"native_powr(x, y)", 0, 0.25, 0}};
  std::vector<float> results = compute<float>(cases);
  for (size_t i = 0; i < cases.size(); ++i)
    EXPECT_NEAR(results[i], cases[i].expected, 1e-6 * std::abs(cases[i].expected)) << cases[i].expression;
}

} // namespace
} // namespace weft::test
