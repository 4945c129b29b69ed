// Sorting, searching, strings and cryptography.
#include "bench/catalogue.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

namespace weft::bench {
namespace {

Case bitonic(Random &random) {
  int n = 1 << 19, passes = 45;
  auto x = random.integers<uint32_t>(n);
  Output out = expect<uint32_t>(n / 512, [&](int group) {
    std::vector<uint32_t> sorted(x.begin() + group * 512, x.begin() + (group + 1) * 512);
    std::ranges::sort(sorted);
    return sorted;
  });
  return {arguments(x, out), {n / 2}, {256}, 1.0 * passes * n};
}

Case binarySearch(Random &random) {
  int n = 100'000, queries = 1 << 18;
  auto sorted = random.integers<uint32_t>(n), keys = random.integers<uint32_t>(queries);
  std::ranges::sort(sorted);
  Output out = expect<int>(queries, [&](int i) { return std::ranges::lower_bound(sorted, keys[i]) - sorted.begin(); });
  return {arguments(sorted, keys, out, n), {queries}, {256}, 5 * std::log2(n) * queries};
}

Case editDistance(Random &random) {
  constexpr int n = 1 << 15, longest = 32, queryLength = 28;
  auto words = random.integers<uint8_t>(n * longest, 'a', 'e'), query = random.integers<uint8_t>(queryLength, 'a', 'e');
  auto lengths = random.integers<int>(n, 12, longest + 1);
  Output out =
      expect<int>(n,
                  [&](int word) {
                    std::array<std::array<int, queryLength + 1>, longest + 1> cost;
                    for (int i = 0; i <= lengths[word]; ++i)
                      for (int j = 0; j <= queryLength; ++j)
                        cost[i][j] =
                            i == 0 || j == 0
                                ? i + j
                                : std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                                            cost[i - 1][j - 1] + (words[word * longest + i - 1] != query[j - 1])});
                    return cost[lengths[word]][queryLength];
                  },
                  {.step = 3});
  return {arguments(words, lengths, query, out, queryLength),
          {n},
          {64},
          5.0 * queryLength * std::reduce(lengths.begin(), lengths.end())};
}

Case chacha(Random &random) {
  int n = 1 << 20, rounds = 20;
  auto key = random.integers<uint32_t>(16);
  auto digest = [&](int counter) {
    std::vector<uint32_t> state = key;
    state[12] = counter;
    auto mix = [&](int x, int y, int z, int bits) { state[z] = std::rotl(state[z] ^ (state[x] += state[y]), bits); };
    for (int round = 0; round < rounds; ++round)
      for (int a = 0, slant = round % 2; a < 4; ++a) {
        int b = 4 + (a + slant) % 4, c = 8 + (a + 2 * slant) % 4, d = 12 + (a + 3 * slant) % 4;
        mix(a, b, d, 16);
        mix(c, d, b, 12);
        mix(a, b, d, 8);
        mix(c, d, b, 7);
      }
    return std::reduce(state.begin(), state.end(), 0u, std::bit_xor());
  };
  return {arguments(key, expect<uint32_t>(n, digest, {.step = 17}), rounds), {n}, {256}, 48.0 * rounds * n};
}

/// SHA-256's round constants and then its initial state: the fractions of the first primes' cube and square roots.
std::vector<uint32_t> sha256Constants() {
  std::vector<int> primes;
  for (int number = 2; primes.size() < 64; ++number)
    if (std::ranges::all_of(primes, [&](int prime) { return number % prime != 0; })) primes.push_back(number);
  std::vector<uint32_t> constants(72);
  for (int i = 0; i < 72; ++i)
    constants[i] = std::fmod(i < 64 ? std::cbrt(primes[i]) : std::sqrt(primes[i - 64]), 1) * 0x1p32;
  return constants;
}

Case sha256(Random &random) {
  using std::rotr;
  int n = 1 << 17;
  auto blocks = random.integers<uint32_t>(16 * n), k = sha256Constants();
  auto compress = [&](int block) {
    std::vector<uint32_t> w(blocks.begin() + 16 * block, blocks.begin() + 16 * (block + 1));
    for (int i = 16; i < 64; ++i)
      w.push_back(w[i - 16] + (rotr(w[i - 15], 7) ^ rotr(w[i - 15], 18) ^ w[i - 15] >> 3) + w[i - 7] +
                  (rotr(w[i - 2], 17) ^ rotr(w[i - 2], 19) ^ w[i - 2] >> 10));
    std::array<uint32_t, 8> state{};
    std::copy_n(&k[64], 8, state.begin());
    for (int i = 0; i < 64; ++i) {
      auto [a, b, c, d, e, f, g, h] = state;
      uint32_t t1 = h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) + k[i] + w[i];
      uint32_t t2 = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
      state = {t1 + t2, a, b, c, d + t1, e, f, g};
    }
    for (int i = 0; i < 8; ++i) state[i] += k[64 + i];
    return state;
  };
  return {arguments(blocks, k, expect<uint32_t>(n, compress, {.step = 3})), {n}, {128}, (48.0 * 13 + 64 * 20) * n};
}

} // namespace

Catalogue integerCases() {
  return {{"binary_search", binarySearch},
          {"bitonic", bitonic},
          {"chacha", chacha},
          {"edit_distance", editDistance},
          {"sha256", sha256}};
}

} // namespace weft::bench
