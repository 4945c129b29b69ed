#pragma once

#include "formats.h"

#include <bit>
#include <climits>
#include <cmath>
#include <numbers>
#include <random>
#include <vector>

namespace weft::test {

/// Arguments for any math function, the same on every run: all pairs of special values, then random values from
/// distributions that reach each algorithm's weak spots.
template <class T> class Samples {
public:
  explicit Samples(size_t randomCount) {
    std::vector<T> specials = specialValues();
    constexpr int integers[] = {0, 1, -1, 2, -2, 3, -3, 7, 8, 9, 300, -300, 2100, -2100, 0x1000001, INT_MAX, INT_MIN};
    for (T first : specials)
      for (size_t i = 0; i < specials.size(); ++i)
        append(first, specials[i], specials[random() % specials.size()], integers[i % std::size(integers)]);
    for (size_t i = 0; i < randomCount; ++i) appendRandom();
  }

  std::vector<T> x, y, z;
  std::vector<int> n;

private:
  using Bits = typename Format<T>::Bits;
  static constexpr int digits = Format<T>::digits, maxExponent = Format<T>::maxExponent;
  static constexpr Exact halfPi = std::numbers::pi_v<Exact> / 2;

  static T step(Exact value, int ulps) { return std::bit_cast<T>(Bits(std::bit_cast<Bits>(T(value)) + ulps)); }

  static std::vector<T> specialValues() {
    std::vector<T> values;
    // The neighbours of zero and infinity are the smallest denormal, the largest number, and both kinds of NaN.
    for (Exact centre : {0.0L, std::ldexp(1.0L, 1 - maxExponent), 0.5L, 1.0L, 1.5L, 2.0L, 2.5L, 3.0L, halfPi,
                         std::ldexp(1.0L, digits - 1), std::ldexp(1.0L, digits), HUGE_VALL})
      for (int ulps : {-1, 0, 1}) values.insert(values.end(), {step(centre, ulps), step(-centre, ulps)});
    return values;
  }

  void append(T first, T second, T third, int integer) {
    x.push_back(first);
    y.push_back(second);
    z.push_back(third);
    n.push_back(integer);
  }

  /// In [-1, 1).
  Exact unit() { return std::ldexp(Exact(int64_t(random())), -63); }
  int between(int low, int high) { return low + int(random() % (high - low + 1)); }

  T randomValue() {
    switch (random() % 8) {
    case 0: return std::bit_cast<T>(Bits(random()));
    case 1: return T(unit() * 2);
    case 2: return T(std::ldexp(unit(), between(-3, 8)));
    case 3: return T(std::ldexp(unit(), between(-digits, digits)));
    case 4: return T(unit() * (maxExponent + digits));
    case 5: return T(1 + std::ldexp(unit(), between(-digits, 0)));
    case 6: return step(std::round(std::ldexp(unit(), between(2, 10))) / 2, between(-1, 1));
    default: return step(std::round(std::ldexp(unit(), between(2, digits))) * halfPi, between(-1, 1));
    }
  }

  void appendRandom() {
    T first = randomValue(), second = randomValue();
    // A power that spans the whole range of results, where an error in the logarithm is magnified most.
    Exact power = unit() * (maxExponent + digits) / std::log2(std::abs(Exact(first)));
    bool spanning = random() % 2 != 0 && std::abs(power) < INT_MAX;
    if (spanning) second = T(power);
    T third = random() % 2 != 0 ? randomValue() : step(-Exact(first) * second, between(-2, 2));
    append(first, second, third, int(spanning ? power : std::ldexp(unit(), between(1, 12))));
  }

  std::mt19937_64 random{1}; // NOLINT(bugprone-random-generator-seed): failures must repeat.
};

} // namespace weft::test
