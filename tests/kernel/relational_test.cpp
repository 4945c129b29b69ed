#include "kernel/call_batch.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace weft::test {
namespace {

using Comparison = ForEachType;

TEST_P(Comparison, TruthIsOneForScalarsAndAllOnesForVectors) {
  const ScalarType &type = GetParam();
  CallBatch batch(type, edgesAndRandom(type));
  auto add = [&](const std::string &call, const std::function<bool(Number, Number)> &holds) {
    batch.addElementwise(call, intType, [&](Number a, Number b, Number) { return holds(a, b) ? 1 : 0; }, {1});
    batch.addElementwise(call, integerType(type.bits, true),
                         [&](Number a, Number b, Number) { return holds(a, b) ? -1 : 0; }, {2, 3});
  };
  add("isequal(a#, b#)", std::equal_to());
  add("isnotequal(a#, b#)", std::not_equal_to());
  add("isgreater(a#, b#)", std::greater());
  add("isgreaterequal(a#, b#)", std::greater_equal());
  add("isless(a#, b#)", std::less());
  add("islessequal(a#, b#)", std::less_equal());
  add("islessgreater(a#, b#)", [](Number a, Number b) { return std::islessgreater(a, b); });
  add("isordered(a#, b#)", [](Number a, Number b) { return !std::isunordered(a, b); });
  add("isunordered(a#, b#)", [](Number a, Number b) { return std::isunordered(a, b); });
  add("isfinite(a#)", [](Number a, Number) { return std::isfinite(a); });
  add("isinf(a#)", [](Number a, Number) { return std::isinf(a); });
  add("isnan(a#)", [](Number a, Number) { return std::isnan(a); });
  add("isnormal(a#)", [&](Number a, Number) { return std::isfinite(a) && std::abs(a) >= type.leastNormal(); });
  add("signbit(a#)", [](Number a, Number) { return std::signbit(a); });
  batch.check();
}

INSTANTIATE_FOR_TYPES(Comparison, realTypes);

using Selection = ForEachType;

TEST_P(Selection, GoesByZeroForScalarsBySignForVectorsOrByEachBit) {
  const ScalarType &type = GetParam();
  CallBatch batch(type, edgesAndRandom(type));
  for (bool isSigned : {true, false}) {
    std::string call = fmt::format("select(a#, b#, as_{}#(c#))", integerType(type.bits, isSigned).name);
    batch.addElementwise(call, type, [&](Number a, Number b, Number c) { return type.toBits(c) ? b : a; }, {1});
    batch.addElementwise(
        call, type, [&](Number a, Number b, Number c) { return type.toBits(c) >> (type.bits - 1) ? b : a; }, {2, 3});
  }
  batch.addElementwise("bitselect(a#, b#, c#)", type, [&](Number a, Number b, Number c) {
    return type.fromBits(type.toBits(a) ^ ((type.toBits(a) ^ type.toBits(b)) & type.toBits(c)));
  });
  batch.check();
}

INSTANTIATE_FOR_TYPES(Selection, scalarTypes);

using AnyAndAll = ForEachType;

TEST_P(AnyAndAll, LookAtSignBits) {
  const ScalarType &type = GetParam();
  auto isNegative = [](Number value) { return value < 0; };
  CallBatch batch(type, edgesAndRandom(type));
  for (int size : allSizes) {
    batch.add(fmt::format("any(c{})", sizeSuffix(size)), intType, 1,
              [=](Vectors v, int) { return std::any_of(v.c, v.c + size, isNegative); });
    batch.add(fmt::format("all(c{})", sizeSuffix(size)), intType, 1,
              [=](Vectors v, int) { return std::all_of(v.c, v.c + size, isNegative); });
  }
  batch.check();
}

INSTANTIATE_FOR_TYPES(AnyAndAll, (std::array{charType, shortType, intType, longType}));

} // namespace
} // namespace weft::test
