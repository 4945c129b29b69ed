// Reductions, histograms and pieces of machine learning.
#include "bench/catalogue.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace weft::bench {
namespace {

Case reduceTree(Random &random) {
  int n = 1 << 22;
  auto x = random.reals(n);
  Output out = expect(n / 256, [&](int group) { return sum(256, [&](int i) { return x[group * 256 + i]; }); });
  return {arguments(x, out, LocalMemory{1024}), {n}, {256}, 1.0 * n};
}

Case scan(Random &random) {
  int n = 1 << 21;
  auto x = random.integers<int>(n, 0, 100);
  Output out = expect<int>(n / 256, [&](int group) {
    std::vector<int> sums(256);
    std::inclusive_scan(x.begin() + group * 256, x.begin() + (group + 1) * 256, sums.begin());
    return sums;
  });
  return {arguments(x, out), {n}, {256}, 1.0 * n};
}

Case histogram(Random &random) {
  int n = 1 << 23, items = 16 * 256;
  auto x = random.integers<uint8_t>(n, 0, 256);
  std::vector<uint32_t> counts(items);
  for (int i = 0; i < n; ++i) ++counts[i % items / 256 * 256 + x[i]];
  return {arguments(x, compareWith(counts, items, 1, {}), n), {items}, {256}, 1.0 * n};
}

Case histogramGlobal(Random &random) {
  int n = 1 << 20, bins = 4096;
  float low = -1, scale = bins / 2.0f;
  auto x = random.reals(n, -1.1f, 1.1f);
  std::vector<uint32_t> counts(bins);
  for (float value : x)
    if (int bin = std::floor((value - low) * scale); bin >= 0 && bin < bins) ++counts[bin];
  Output out = compareWith(counts, bins, 1, {});
  out.initial = 0;
  return {arguments(x, out, low, scale, bins), {n}, {256}, 4.0 * n};
}

Case softmax(Random &random) {
  int rows = 2048, columns = 1000;
  auto x = random.reals(rows * columns, -5, 5);
  Output out = expect(rows, [&](int row) {
    std::vector<double> powers(columns);
    double total = sum(columns, [&](int i) { return powers[i] = std::exp(x[row * columns + i]); });
    for (double &power : powers) power /= total;
    return powers;
  });
  return {arguments(x, out, columns), {rows * 128}, {128}, (functionCost + 4) * rows * columns};
}

Case layerNorm(Random &random) {
  int rows = 4096, columns = 768;
  auto x = random.reals(rows * columns, -2, 3), gain = random.reals(columns), bias = random.reals(columns);
  Output out = expect(rows, [&](int row) {
    std::vector<double> y(x.begin() + row * columns, x.begin() + (row + 1) * columns);
    double mean = sum(columns, [&](int i) { return y[i]; }) / columns;
    double deviation = std::sqrt(sum(columns, [&](int i) { return y[i] * y[i]; }) / columns - mean * mean + 1e-5);
    for (int i = 0; i < columns; ++i) y[i] = (y[i] - mean) / deviation * gain[i] + bias[i];
    return y;
  });
  return {arguments(x, gain, bias, out, columns), {rows}, {64}, 8.0 * rows * columns};
}

Case kmeans(Random &random) {
  int n = 1 << 16, clusters = 32, features = 20;
  // Whole numbers make every distance exact, so that rounding cannot change which centre is nearest.
  auto points = random.integers<float>(n * features, 0, 256),
       centres = random.integers<float>(clusters * features, 0, 256);
  auto nearest = [&](int point) {
    std::vector<double> distances(clusters);
    for (int c = 0; c < clusters; ++c)
      distances[c] =
          sum(features, [&](int f) { return std::pow(points[point * features + f] - centres[c * features + f], 2); });
    return std::ranges::min_element(distances) - distances.begin();
  };
  return {arguments(points, centres, expect<int>(n, nearest, {.step = 3}), n, clusters, features),
          {n},
          {256},
          3.0 * n * clusters * features};
}

} // namespace

Catalogue statisticsCases() {
  return {{"histogram", histogram},  {"histogram_global", histogramGlobal}, {"kmeans", kmeans},
          {"layer_norm", layerNorm}, {"reduce_tree", reduceTree},           {"scan", scan},
          {"softmax", softmax}};
}

} // namespace weft::bench
