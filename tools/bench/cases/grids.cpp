// Stencils and image filters.
#include "bench/catalogue.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace weft::bench {
namespace {

bool within(int position, int size) { return position >= 0 && position < size; }

/// The index of the nearest point that is in the grid.
int clamped(int x, int y, int width, int height) {
  return std::clamp(y, 0, height - 1) * width + std::clamp(x, 0, width - 1);
}

Case stencil(Random &random) {
  int n = 1024;
  auto u = random.reals(n * n);
  Output out = expect(n * n, [&](int i) {
    bool inner = within(i % n - 1, n - 2) && within(i / n - 1, n - 2);
    return inner ? 0.2 * (u[i] + u[i - 1] + u[i + 1] + u[i - n] + u[i + n]) : u[i];
  });
  return {arguments(u, out, n), {n, n}, {32, 8}, 5.0 * n * n};
}

Case stencil3d(Random &random) {
  int n = 160;
  auto u = random.reals(n * n * n);
  Output out = expect(n * n * n,
                      [&](int i) {
                        double total = 0.4 * u[i];
                        for (int stride : {1, n, n * n})
                          for (int side : {-1, 1})
                            if (within(i / stride % n + side, n)) total += 0.1 * u[i + side * stride];
                        return total;
                      },
                      {.step = 3});
  return {arguments(u, out, n, n, n), {n, n}, {32, 4}, 8.0 * n * n * n};
}

Case blur(Random &random) {
  int n = 1024, radius = 3, side = 2 * radius + 1;
  auto source = random.reals(n * n), weights = random.reals(side * side);
  auto pixel = [&](int i) {
    return sum(side * side, [&](int k) {
      return weights[k] * source[clamped(i % n + k % side - radius, i / n + k / side - radius, n, n)];
    });
  };
  return {arguments(source, weights, expect(n * n, pixel, {.step = 7}), n, radius),
          {n, n},
          {16, 16},
          2.0 * side * side * n * n};
}

Case convolution(Random &random) {
  int width = 1920, height = 1080, n = width * height;
  auto source = random.reals(n), weights = random.reals(25, -1);
  auto pixel = [&](int i) {
    return sum(25, [&](int k) {
      int x = i % width + k % 5 - 2, y = i / width + k / 5 - 2;
      return within(x, width) && within(y, height) ? weights[k] * source[y * width + x] : 0;
    });
  };
  return {arguments(source, weights, expect(n, pixel, {.step = 7}), width, height), {width, 1088}, {16, 16}, 50.0 * n};
}

Case median(Random &random) {
  int width = 1920, height = 1080, n = width * height;
  auto source = random.integers<uint8_t>(n, 0, 256);
  auto pixel = [&](int i) {
    std::array<uint8_t, 9> window{};
    for (int k = 0; k < 9; ++k)
      window[k] = source[clamped(i % width + k % 3 - 1, i / width + k / 3 - 1, width, height)];
    std::ranges::sort(window);
    return window[4];
  };
  // Four bytes fit in a 32-bit operation.
  return {
      arguments(source, expect<uint8_t>(n, pixel, {.step = 7}), width, height), {width, height}, {32, 8}, 60.0 / 4 * n};
}

Case grayscale(Random &random) {
  int n = 1 << 22;
  auto rgba = random.integers<uint8_t>(4 * n, 0, 256);
  Output out = expect<uint8_t>(
      n, [&](int i) { return std::rint(0.25 * rgba[4 * i] + 0.625 * rgba[4 * i + 1] + 0.125 * rgba[4 * i + 2]); });
  return {arguments(rgba, out), {n}, {}, 5.0 * n};
}

Case enlarge(Random &random) {
  int n = 1024, side = n / 2;
  auto rgba = random.integers<uint8_t>(4 * side * side, 0, 256);
  auto channel = [&](int i) {
    int x = i / 4 % n, y = i / 4 / n;
    auto texel = [&](int farX, int farY) {
      return rgba[4 * clamped(x / 2 + farX * (x % 2 * 2 - 1), y / 2 + farY * (y % 2 * 2 - 1), side, side) + i % 4];
    };
    return (9 * texel(0, 0) + 3 * texel(1, 0) + 3 * texel(0, 1) + texel(1, 1)) / (16.0 * 255);
  };
  Output out = expect(4 * n * n, channel, {.step = 3, .tolerance = 1e-3});
  return {arguments(Image{bytesOf(rgba), side}, out, n), {n, n}, {16, 16}, 32.0 * n * n};
}

} // namespace

Catalogue gridCases() {
  return {{"blur", blur},     {"convolution", convolution}, {"enlarge", enlarge},     {"grayscale", grayscale},
          {"median", median}, {"stencil", stencil},         {"stencil_3d", stencil3d}};
}

} // namespace weft::bench
