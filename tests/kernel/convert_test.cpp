#include "kernel/call_batch.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace weft::test {
namespace {

/// The values of `type` on and beside the ends of every type's range, and the ties of every type's rounding.
Operands hardCases(const ScalarType &type) {
  std::vector<Number> landmarks{0.5, 1.5, 2.5};
  for (const ScalarType &other : scalarTypes) {
    Number step = other.isReal() ? other.ulp(other.greatest()) : 1;
    for (Number steps : {-0.5, 0.0, 0.5, 1.0, 1.5}) landmarks.push_back(other.greatest() + steps * step);
  }
  for (const ScalarType &real : realTypes)
    for (Number base : {0.0L, real.leastNormal(), 1.0L, 0x1p12L, 0x1p25L, 0x1p30L, 0x1p54L, 0x1p62L, 0x1p63L})
      for (Number steps : {-0.5, -0.25, 0.0, 0.5, 1.0, 1.5}) landmarks.push_back(base + steps * real.ulp(base));

  std::vector<Number> values = type.random(300, 1);
  for (Number edge : type.edges()) values.push_back(edge);
  for (Number landmark : landmarks)
    for (Number centre : {landmark, -landmark})
      for (int side : {-1, 0, 1})
        values.push_back(type.isReal() ? type.round(centre + side * type.ulp(centre))
                                       : std::clamp(std::trunc(centre) + side, type.least(), type.greatest()) + 0);
  return {values};
}

Expected toInteger(Number value, const ScalarType &from, const ScalarType &to, const Rounding &rounding,
                   bool saturates) {
  // Adding zero drops the sign of a negative zero.
  Number whole = rounding.toWhole(value) + 0;
  if (saturates) return std::isnan(whole) ? 0 : std::clamp(whole, to.least(), to.greatest());
  if (!from.isReal()) return to.fromBits(__int128(whole));
  return whole >= to.least() && whole <= to.greatest() ? whole : anything;
}

std::array<Rounding, 5> roundingsTo(const ScalarType &type) {
  return {Rounding{"", (type.isReal() ? toNearestEven : towardZero).toWhole}, toNearestEven, towardZero, upward,
          downward};
}

void addConversion(CallBatch &batch, const ScalarType &from, const ScalarType &to, const Rounding &rounding,
                   bool saturates, int size) {
  batch.addElementwise(fmt::format("convert_{}#{}{}(a#)", to.name, saturates ? "_sat" : "", rounding.suffix), to,
                       [&](Number value, Number, Number) {
                         return to.isReal() ? to.round(value, rounding)
                                            : toInteger(value, from, to, rounding, saturates);
                       },
                       {size});
}

using Conversion = ForEachType;

TEST_P(Conversion, RoundsAndSaturatesExactly) {
  const ScalarType &from = GetParam();
  CallBatch batch(from, hardCases(from));
  for (const ScalarType &to : scalarTypes)
    for (const Rounding &rounding : roundingsTo(to)) {
      if (deviceOffers(to)) addConversion(batch, from, to, rounding, false, 1);
      if (!to.isReal()) addConversion(batch, from, to, rounding, true, 1);
    }
  batch.check();
}

INSTANTIATE_FOR_TYPES(Conversion, scalarTypes);

TEST(VectorConversion, IsByElement) {
  for (auto [from, to] : {std::pair{floatType, ucharType}, {intType, floatType}}) {
    CallBatch batch(from, hardCases(from));
    for (size_t i = 0; i < vectorSizes.size(); ++i)
      addConversion(batch, from, to, roundingsTo(to)[i], !to.isReal(), vectorSizes[i]);
    batch.check();
  }
}

using HalfStore = ForEachType;

TEST_P(HalfStore, RoundsOnce) {
  const ScalarType &from = GetParam();
  CallBatch batch(from, hardCases(from));
  std::string definitions;
  for (const Rounding &rounding : roundingsTo(halfType)) {
    for (auto [size, stem] : {std::pair{"", "_half"}, {"3", "_half3"}, {"4", "a_half4"}})
      definitions += fmt::format("float{0} stored{0}{1}({2}{0} x) {{\n"
                                 "  ushort4 memory;\n"
                                 "  vstore{3}{1}(x, 0, (half *)&memory);\n"
                                 "  return vload{3}(0, (half *)&memory);\n"
                                 "}}\n",
                                 size, rounding.suffix, from.name, stem);
    batch.addElementwise(fmt::format("stored#{}(a#)", rounding.suffix), floatType,
                         [&](Number value, Number, Number) { return halfType.round(value, rounding); }, {1, 3, 4});
  }
  batch.check(definitions);
}

INSTANTIATE_FOR_TYPES(HalfStore, (std::array{floatType, doubleType}));

} // namespace
} // namespace weft::test
