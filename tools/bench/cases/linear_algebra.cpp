// Dense and sparse linear algebra, and the Fourier transform.
#include "bench/catalogue.h"

#include <array>
#include <complex>
#include <numbers>
#include <numeric>

namespace weft::bench {
namespace {

Case saxpy(Random &random) {
  int n = 1 << 24;
  auto x = random.reals(n), y = random.reals(n);
  Output out = expect(n, [&](int i) { return 2 * x[i] + y[i]; });
  return {arguments(x, y, out, 2.0f, n), {n}, {}, 2.0 * n};
}

Case dotProduct(Random &random) {
  int n = 1 << 22, groups = 64, items = groups * 256;
  auto x = random.reals(n, -1), y = random.reals(n, -1);
  Output out = expect(groups, [&](int group) {
    return sum(n / groups, [&](int k) {
      int i = k / 256 * items + group * 256 + k % 256;
      return x[i] * y[i];
    });
  });
  return {arguments(x, y, out, LocalMemory{1024}, n), {items}, {256}, 2.0 * n};
}

Case gemv(Random &random) {
  int n = 2000;
  auto a = random.reals(n * n, -1), x = random.reals(n, -1);
  Output out = expect(n, [&](int row) { return sum(n, [&](int k) { return a[row * n + k] * x[k]; }); });
  return {arguments(a, x, out, n), {n}, {}, 2.0 * n * n};
}

/// Each work-item makes `work` x `work` elements.
Case gemm(Random &random, int work, const std::vector<int> &localSize) {
  int n = 768;
  auto a = random.reals(n * n, -1), b = random.reals(n * n, -1);
  auto element = [&](int i) { return sum(n, [&](int k) { return a[i / n * n + k] * b[k * n + i % n]; }); };
  return {arguments(a, b, expect(n * n, element, {.step = 37}), n), {n / work, n / work}, localSize, 2.0 * n * n * n};
}

Case transpose(Random &random) {
  int n = 2000;
  auto source = random.reals(n * n);
  Output out = expect(n * n, [&](int i) { return source[i % n * n + i / n]; }, {.tolerance = 0});
  return {arguments(source, out, n), {n, n}, {16, 16}};
}

/// A matrix in compressed rows of fewer than `longest` elements, with `team` work-items for each row.
Case spmv(Random &random, int n, int longest, int team, int localSize) {
  auto start = random.integers<int>(n + 1, 1, longest);
  std::exclusive_scan(start.begin(), start.end(), start.begin(), 0);
  auto column = random.integers<int>(start[n], 0, n);
  auto value = random.reals(start[n]), x = random.reals(n);
  Output out = expect(n, [&](int row) {
    return sum(start[row + 1] - start[row], [&](int j) { return value[start[row] + j] * x[column[start[row] + j]]; });
  });
  return {arguments(start, column, value, x, out), {n * team}, {localSize}, 2.0 * start[n]};
}

Case fft(Random &random) {
  int points = 512, n = 1 << 19;
  auto x = random.reals(2 * n, -1);
  std::vector<std::complex<float>> roots(points);
  for (int k = 0; k < points; ++k) roots[k] = std::polar(1.0, -2 * std::numbers::pi * k / points);
  auto coefficient = [&](int i) {
    std::complex<float> total;
    for (int k = 0, first = i - i % points; k < points; ++k)
      total += std::complex(x[2 * (first + k)], x[2 * (first + k) + 1]) * roots[i % points * k % points];
    return std::array{total.real(), total.imag()};
  };
  return {
      arguments(x, roots, expect(n, coefficient, {.step = 61})), {n / 2}, {points / 2}, 5.0 * n * std::log2(points)};
}

} // namespace

Catalogue linearAlgebraCases() {
  return {{"dot_product", dotProduct},
          {"fft", fft},
          {"gemm_naive", [](Random &random) { return gemm(random, 1, {}); }},
          {"gemm_registers", [](Random &random) { return gemm(random, 8, {8, 8}); }},
          {"gemm_tiled", [](Random &random) { return gemm(random, 1, {16, 16}); }},
          {"gemv", gemv},
          {"saxpy", saxpy},
          {"spmv", [](Random &random) { return spmv(random, 1 << 17, 48, 1, 64); }},
          {"spmv_vector", [](Random &random) { return spmv(random, 1 << 15, 160, 32, 128); }},
          {"transpose", transpose}};
}

} // namespace weft::bench
