#include "references.h"
#include "samples.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

namespace weft::test {
namespace {

constexpr size_t randomSamples = 30000;

/// As "Relative Error as ULPs" defines it. Zeros, infinities and NaN are prescribed results, and must be matched.
template <class T> Exact errorInUlps(Exact result, Exact reference, bool unsignedZero) {
  if (std::isnan(result) || std::isnan(reference)) return std::isnan(result) == std::isnan(reference) ? 0 : INFINITY;
  if (reference == 0 || std::isinf(reference))
    return result == reference && (unsignedZero || std::signbit(result) == std::signbit(reference)) ? 0 : INFINITY;

  constexpr int maxExponent = Format<T>::maxExponent;
  Exact overflow = std::ldexp(1.0L, maxExponent + 1);
  Exact difference = std::clamp(result, -overflow, overflow) - std::clamp(reference, -overflow, overflow);
  int exponent = std::clamp(std::ilogb(reference), 1 - maxExponent, maxExponent);
  return std::ldexp(std::abs(difference), Format<T>::digits - 1 - exponent);
}

/// "Edge Case Behavior in Flush To Zero Mode" lets a zero of either sign stand for a denormal argument or result.
Exact errorWhenFlushed(Exact result, const Arguments &given, const MathFunction &function) {
  auto isDenormal = [](Exact value) { return value != 0 && std::abs(value) < std::numeric_limits<float>::min(); };
  auto choices = [&](Exact value) { return isDenormal(value) ? std::vector{value, 0.0L, -0.0L} : std::vector{value}; };
  Exact least = INFINITY;
  for (Exact x : choices(given.x))
    for (Exact y : choices(given.y))
      for (Exact z : choices(given.z)) {
        Arguments a = given;
        a.x = x, a.y = y, a.z = z;
        const bool isChanged = x != given.x || y != given.y || z != given.z;
        for (Exact reference : choices(function.reference(a)))
          least = std::min(least, errorInUlps<float>(result, reference, function.unsignedZero || isChanged));
      }
  return least;
}

class MathAccuracy : public testing::TestWithParam<MathFunction> {
protected:
  template <class T> std::vector<T> compute(const Samples<T> &samples, const char *options) {
    std::vector<T> results(samples.x.size());
    cl::Program program = device.build(prelude<T>() + "#define EXPRESSION " + GetParam().expression + R"(
      kernel void test(global T *xs, global T *ys, global T *zs, global int *ns, global T *results) {
        size_t i = get_global_id(0);
        T x = xs[i], y = ys[i], z = zs[i], second;
        int n = ns[i], integer;
        results[i] = EXPRESSION;
      })",
                                       options);
    device.run(program, results.size(), cl::NullRange, samples.x, samples.y, samples.z, samples.n, results);
    return results;
  }

  template <class T> void check() {
    const MathFunction &function = GetParam();
    static const Samples<T> samples(randomSamples);
    const bool flushes =
        std::is_same_v<T, float> && !(device.device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_DENORM);
    // Such a device uses the 3 ULP that `sqrt` is allowed, unless it is asked not to.
    std::vector<T> results = compute(
        samples, flushes && function.name == std::string("sqrt") ? "-cl-fp32-correctly-rounded-divide-sqrt" : "");

    Exact worst = 0;
    std::string description;
    for (size_t i = 0; i < results.size(); ++i) {
      Arguments a{samples.x[i], samples.y[i], samples.z[i], samples.n[i], Format<T>::digits, Format<T>::maxExponent};
      Exact reference = function.reference(a);
      Exact error = errorInUlps<T>(results[i], reference, function.unsignedZero);
      if (flushes && error > 0) error = std::min(error, errorWhenFlushed(results[i], a, function));
      if (error <= worst) continue;
      worst = error;
      description = fmt::format("{}: x = {}, y = {}, z = {}, n = {} gives {}, not {}", Format<T>::name, double(a.x),
                                double(a.y), double(a.z), a.n, double(results[i]), double(reference));
    }
    RecordProperty(Format<T>::name, fmt::format("{:.2f}", double(worst)));
    double limit = std::is_same_v<T, Half> ? function.halfLimit : function.limit;
    EXPECT_LE(worst, limit) << description;
  }

  Device device;
};

TEST_P(MathAccuracy, StaysWithinTheSpecifiedError) {
  if (GetParam().floatOnly) return check<float>();
  forEachFormat(device, [&]<class T>() { check<T>(); });
}

INSTANTIATE_TEST_SUITE_P(, MathAccuracy, testing::ValuesIn(mathFunctions()),
                         [](const auto &instance) { return instance.param.name; });

} // namespace
} // namespace weft::test
