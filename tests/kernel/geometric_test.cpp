#include "kernel/call_batch.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace weft::test {
namespace {

Number dot(const Number *p, const Number *q, int size) {
  Number sum = 0;
  for (int i = 0; i < size; ++i) sum += p[i] * q[i];
  return sum;
}

Number length(const Number *p, int size) { return std::sqrt(dot(p, p, size)); }

Number distance(Vectors v, int size) {
  std::array<Number, 4> difference{};
  for (int i = 0; i < size; ++i) difference[i] = v.a[i] - v.b[i];
  return length(difference.data(), size);
}

Number normalize(const Number *p, int size, int element) {
  Number magnitude = length(p, size);
  if (magnitude == 0) return p[element];
  if (magnitude != infinity) return p[element] / magnitude;
  std::array<Number, 4> infinities{};
  for (int i = 0; i < size; ++i) infinities[i] = std::isinf(p[i]) ? std::copysign(1, p[i]) : 0;
  return normalize(infinities.data(), size, element);
}

/// Eight values below 1, scaled by each power of two in turn.
Operands runsOfMagnitudes(const ScalarType &type, int leastExponent, int greatestExponent) {
  Operands operands;
  unsigned seed = 0;
  for (std::vector<Number> &list : operands)
    for (int exponent = leastExponent; exponent <= greatestExponent; ++exponent)
      for (Number value : longType.random(8, ++seed)) list.push_back(type.round(std::ldexp(value, exponent - 63)));
  return operands;
}

std::string call(const char *pattern, int size) { return fmt::format(fmt::runtime(pattern), sizeSuffix(size)); }

Expected within(const ScalarType &type, Number ulps, Number exact) {
  return {std::abs(exact) > type.greatest() ? type.round(exact) : exact, ulps * type.ulp(exact)};
}

using Geometric = ForEachType;

TEST_P(Geometric, LengthsAndDirectionsNeitherOverflowNorUnderflow) {
  const ScalarType &type = GetParam();
  // `distance` subtracts, and a device that flushes denormals may lose a difference of the smallest normal numbers.
  const int least = flushesDenormals(type) ? std::ilogb(type.leastNormal()) + type.digits : std::ilogb(type.ulp(0)) - 1;
  Operands operands = runsOfMagnitudes(type, least, type.maxExponent);
  Operands special = edgesAndRandom(type);
  for (size_t i = 0; i < special[0].size(); ++i)
    for (const std::vector<Number> &list : special) operands[0].push_back(list[i]);

  // The specification allows float more than half. Its limits for double are wider still, but we need no more.
  bool isHalf = type.bits == 16;
  Number forRoot = isHalf ? 0 : 2.5, forDivision = isHalf ? 0 : 1;
  CallBatch batch(type, operands);
  for (int size = 1; size <= 4; ++size) {
    batch.add(call("length(a{})", size), type, 1,
              [=](Vectors v, int) { return within(type, 0.25 + 0.5 * size + forRoot, length(v.a, size)); });
    batch.add(call("distance(a{0}, b{0})", size), type, 1,
              [=](Vectors v, int) { return within(type, 2 * size + forRoot, distance(v, size)); });
    batch.add(call("normalize(a{})", size), type, size,
              [=](Vectors v, int i) { return within(type, 1 + size + forDivision, normalize(v.a, size, i)); });
  }
  batch.check();
}

TEST_P(Geometric, ProductsAreWithinTheirAbsoluteTolerance) {
  const ScalarType &type = GetParam();
  Number epsilon = type.ulp(1);
  CallBatch batch(type, runsOfMagnitudes(type, -8, 0));
  for (int size = 1; size <= 4; ++size)
    batch.add(call("dot(a{0}, b{0})", size), type, 1,
              [=](Vectors v, int) { return Expected(dot(v.a, v.b, size), size * epsilon); });
  for (int size : {3, 4}) {
    batch.add(call("cross(a{0}, b{0})", size), type, size, [=](Vectors v, int i) {
      int j = (i + 1) % 3, k = (i + 2) % 3;
      return i == 3 ? 0 : Expected(v.a[j] * v.b[k] - v.a[k] * v.b[j], 3 * epsilon);
    });
    batch.add(call("cross(a{0}, a{0})", size), type, size, [](Vectors, int) { return 0; });
  }
  batch.check();
}

INSTANTIATE_FOR_TYPES(Geometric, realTypes);

TEST(FastGeometric, IsWithin8192UlpsAndKeepsZeroVectors) {
  auto roughly = [](Number exact) { return within(floatType, 8192, exact); };
  CallBatch batch(floatType, runsOfMagnitudes(floatType, -40, 40));
  for (int size = 1; size <= 4; ++size) {
    batch.add(call("fast_length(a{})", size), floatType, 1, [=](Vectors v, int) { return roughly(length(v.a, size)); });
    batch.add(call("fast_distance(a{0}, b{0})", size), floatType, 1,
              [=](Vectors v, int) { return roughly(distance(v, size)); });
    batch.add(call("fast_normalize(a{})", size), floatType, size,
              [=](Vectors v, int i) { return roughly(normalize(v.a, size, i)); });
    batch.add(call("fast_normalize(a{0} - a{0})", size), floatType, size, [](Vectors, int) { return 0; });
  }
  batch.check();
}

} // namespace
} // namespace weft::test
