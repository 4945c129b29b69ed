#pragma once

#include <initializer_list>
#include <random>

namespace weft::test {

/// Seeded choices. It avoids the standard distributions, whose results differ between libraries.
class Dice {
public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  uint64_t bits() { return engine_(); }
  int below(size_t limit) { return static_cast<int>(bits() % limit); }
  int between(int first, int last) { return first + below(last - first + 1); }
  bool percent(int chance) { return below(100) < chance; }

  template <class T> T among(std::initializer_list<T> choices) { return choices.begin()[below(choices.size())]; }
  auto among(const auto &choices) { return choices[below(choices.size())]; }

private:
  std::mt19937_64 engine_;
};

} // namespace weft::test
