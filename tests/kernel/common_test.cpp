#include "kernel/call_batch.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace weft::test {
namespace {

using Common = ForEachType;

Expected ifFinite(Number a, Number b, Number result) {
  return std::isfinite(a) && std::isfinite(b) ? result : anything;
}

Expected minimum(Number a, Number b, Number = 0) { return ifFinite(a, b, std::min(a, b)); }

Expected maximum(Number a, Number b, Number = 0) { return ifFinite(a, b, std::max(a, b)); }

// fmin and fmax may give either of two zeros.
Expected clamp(Number x, Number low, Number high) {
  return low > high ? anything : Expected(std::fmin(std::fmax(x, low), high), std::numeric_limits<Number>::min());
}

Expected step(Number edge, Number x, Number = 0) { return x < edge ? 0 : 1; }

TEST_P(Common, ChoicesAreExact) {
  const ScalarType &type = GetParam();
  CallBatch batch(type, edgesAndRandom(type));
  batch.addElementwise("min(a#, b#)", type, minimum);
  batch.addElementwise("max(a#, b#)", type, maximum);
  batch.addElementwise("clamp(a#, b#, c#)", type, clamp);
  batch.addElementwise("step(a#, b#)", type, step);
  batch.addElementwise("sign(a#)", type, [](Number a, Number, Number) -> Number {
    if (std::isnan(a)) return 0;
    return a == 0 ? a : std::copysign(1, a);
  });
  batch.add("min(a2, b)", type, 2, [](Vectors v, int i) { return minimum(v.a[i], v.b[0]); });
  batch.add("max(a3, b)", type, 3, [](Vectors v, int i) { return maximum(v.a[i], v.b[0]); });
  batch.add("clamp(a4, b, c)", type, 4, [](Vectors v, int i) { return clamp(v.a[i], v.b[0], v.c[0]); });
  batch.add("step(a, b8)", type, 8, [](Vectors v, int i) { return step(v.a[0], v.b[i]); });
  batch.check();
}

TEST_P(Common, AnglesAreWithinAnUlpOfTheNearestValue) {
  const ScalarType &type = GetParam();
  auto times = [&](Number factor) {
    return [&type, factor](Number a, Number, Number) { return Expected(type.round(a * factor), type.ulp(a * factor)); };
  };
  CallBatch batch(type, edgesAndRandom(type));
  batch.addElementwise("degrees(a#)", type, times(180 / std::numbers::pi_v<Number>));
  batch.addElementwise("radians(a#)", type, times(std::numbers::pi_v<Number> / 180));
  batch.check();
}

TEST_P(Common, BlendsFollowTheirFormulas) {
  const ScalarType &type = GetParam();
  Operands operands{uintType.random(1000, 1), uintType.random(1000, 2), uintType.random(1000, 3)};
  for (std::vector<Number> &list : operands)
    for (Number &value : list) value = type.round(value / uintType.greatest());

  Number tolerance = 4 * type.ulp(1);
  auto mix = [&](Number x, Number y, Number share) { return Expected(x + (y - x) * share, tolerance); };
  auto smoothstep = [&](Number low, Number high, Number x) {
    Number t = std::clamp<Number>((x - low) / (high - low), 0, 1);
    return low >= high ? anything : Expected(t * t * (3 - 2 * t), t == 1 ? 0 : tolerance);
  };
  CallBatch batch(type, operands);
  batch.addElementwise("mix(a#, b#, c#)", type, mix);
  batch.addElementwise("smoothstep(a#, b#, c#)", type, smoothstep);
  batch.add("mix(a4, b4, c)", type, 4, [&](Vectors v, int i) { return mix(v.a[i], v.b[i], v.c[0]); });
  batch.add("smoothstep(a, b, c3)", type, 3, [&](Vectors v, int i) { return smoothstep(v.a[0], v.b[0], v.c[i]); });
  batch.check();
}

INSTANTIATE_FOR_TYPES(Common, realTypes);

} // namespace
} // namespace weft::test
