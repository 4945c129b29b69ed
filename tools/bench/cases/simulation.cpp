// Physics, finance and rendering: much arithmetic on little data.
#include "bench/catalogue.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace weft::bench {
namespace {

struct Vector {
  double x = 0, y = 0, z = 0;

  static Vector at(const float *values) { return {values[0], values[1], values[2]}; }
  Vector operator+(const Vector &other) const { return {x + other.x, y + other.y, z + other.z}; }
  Vector operator-(const Vector &other) const { return {x - other.x, y - other.y, z - other.z}; }
  Vector operator*(double factor) const { return {x * factor, y * factor, z * factor}; }
  double dot(const Vector &other) const { return x * other.x + y * other.y + z * other.z; }
  Vector unit() const { return *this * (1 / std::sqrt(dot(*this))); }
  std::array<double, 4> padded() const { return {x, y, z, 0}; }
};

Case nbody(Random &random) {
  int n = 4096;
  auto bodies = random.reals(4 * n);
  auto acceleration = [&](int i) {
    Vector total;
    for (int j = 0; j < n; ++j) {
      Vector offset = Vector::at(&bodies[4 * j]) - Vector::at(&bodies[4 * i]);
      double square = offset.dot(offset) + 0.01;
      total = total + offset * (bodies[4 * j + 3] / (square * std::sqrt(square)));
    }
    return total.padded();
  };
  return {arguments(bodies, expect(n, acceleration, {.step = 3}), n), {n}, {64}, 20.0 * n * n};
}

Case lennardJones(Random &random) {
  int side = 32, n = side * side * side, count = 64;
  float cutoffSquared = 9;
  // A shaken cubic lattice. Each atom lists 64 of the 124 sites around it; those beyond a face are out of range.
  auto positions = random.reals(4 * n, -0.1f, 0.1f);
  for (int i = 0; i < n; ++i)
    for (int axis = 0, rest = i; axis < 3; ++axis, rest /= side) positions[4 * i + axis] += 1.1f * (rest % side);
  auto neighbours = random.integers<int>(count * n, 63, 63 + 124);
  for (int slot = 0; slot < count * n; ++slot) {
    int site = neighbours[slot] % 125;
    neighbours[slot] = (slot + n + site % 5 - 2 + (site / 5 % 5 - 2) * side + (site / 25 - 2) * side * side) % n;
  }
  auto force = [&](int i) {
    Vector total;
    for (int k = 0; k < count; ++k) {
      Vector offset = Vector::at(&positions[4 * i]) - Vector::at(&positions[4 * neighbours[k * n + i]]);
      double square = offset.dot(offset), sixth = square * square * square;
      if (square < cutoffSquared) total = total + offset * ((48 / sixth - 24) / (sixth * square));
    }
    return total.padded();
  };
  // The force at the cutoff is about 0.01, and rounding decides whether a pair that is just there counts.
  Output out = expect(n, force, {.outliers = 1e-4});
  return {arguments(positions, neighbours, out, count, cutoffSquared), {n}, {128}, 21.0 * count * n};
}

Case mandelbrot(Random &) {
  int n = 1024, limit = 200, step = 7;
  double iterations = 0;
  auto escapeTime = [&](int pixel) {
    int column = pixel % n, row = pixel / n, count = 0;
    double startX = 3.0 * column / n - 2, startY = 3.0 * row / n - 1.5;
    for (double x = 0, y = 0; count < limit && x * x + y * y <= 4; ++count)
      std::tie(x, y) = std::pair(x * x - y * y + startX, 2 * x * y + startY);
    iterations += count * step;
    return count;
  };
  Output out = expect<int>(n * n, escapeTime, {.step = step, .outliers = 2e-3});
  return {arguments(out, n, limit), {n, n}, {}, 8 * iterations};
}

Case blackScholes(Random &random) {
  int n = 1 << 21;
  auto spot = random.reals(n, 5, 30), strike = random.reals(n, 1, 100), years = random.reals(n, 0.25f, 10);
  auto price = [&](int i) {
    auto normal = [](double d) { return 0.5 * std::erfc(-d / std::numbers::sqrt2); };
    double root = 0.3 * std::sqrt(years[i]), d = (std::log(spot[i] / strike[i]) + 0.065 * years[i]) / root;
    return spot[i] * normal(d) - strike[i] * std::exp(-0.02 * years[i]) * normal(d - root);
  };
  return {
      arguments(spot, strike, years, expect(n, price, {.step = 7}), 0.02f, 0.3f), {n}, {}, (4 * functionCost + 17) * n};
}

Case monteCarlo(Random &random) {
  int n = 1 << 14, paths = 64;
  auto seeds = random.integers<uint32_t>(n, 1);
  auto meanPayoff = [&](int item) {
    auto draw = [state = seeds[item]]() mutable {
      state ^= state << 13;
      state ^= state >> 17;
      state ^= state << 5;
      return (state >> 8) * 0x1p-23 - 1;
    };
    return sum(paths, [&](int) {
      for (;;)
        if (double u = draw(), v = draw(), s = u * u + v * v; s > 0 && s < 1)
          return std::max(std::exp(0.2 * u * std::sqrt(-2 * std::log(s) / s)) - 0.9, 0.0) / paths;
    });
  };
  return {arguments(seeds, expect(n, meanPayoff, {.outliers = 2e-4}), paths),
          {n},
          {64},
          (2 * functionCost + 35) * paths * n};
}

Case wavesFp64(Random &random) {
  int n = 1 << 18;
  auto x = random.integers<double>(n, 1'000'000, 200'000'000);
  for (double &value : x) value *= 1e-7;
  auto wave = [&](int i) {
    double total = 0;
    for (int k = 1; k <= 8; ++k) total += std::sin(k * x[i]) * std::exp(-x[i] / k) + std::pow(x[i], 0.1 * k);
    return total;
  };
  Output out = expect<double>(n, wave, {.step = 3, .tolerance = 1e-13});
  // A double routine is about twice as long as a float one, and pow is two routines.
  return {arguments(x, out), {n}, {}, 2 * 8 * (4 * 2 * functionCost + 5) * n, true};
}

Case raySpheres(Random &random) {
  struct Sphere {
    std::array<float, 4> centre;
    float radius, albedo;
    std::array<float, 2> padding;
  };
  int n = 512, count = 48, bounces = 2, step = 3;
  std::vector<Sphere> spheres(count);
  for (Sphere &sphere : spheres) {
    auto r = random.reals(5, -1);
    sphere = {{4 * r[0], 4 * r[1], 10 + 3 * r[2]}, 0.7f + 0.3f * r[3], 0.6f + 0.4f * r[4]};
  }
  double tests = 0;
  auto shade = [&](int pixel) {
    int column = pixel % n, row = pixel / n;
    Vector origin, direction = Vector{(column + 0.5) / n - 0.5, (row + 0.5) / n - 0.5, 1}.unit();
    double light = 0;
    for (int bounce = 0; bounce < bounces; ++bounce) {
      const Sphere *hit = nullptr;
      double nearest = INFINITY;
      for (const Sphere &sphere : spheres) {
        Vector to = Vector::at(sphere.centre.data()) - origin;
        double along = to.dot(direction), square = along * along - to.dot(to) + sphere.radius * sphere.radius;
        if (double t = square < 0 ? 0 : along - std::sqrt(square); t > 0.01 && t < nearest) {
          nearest = t;
          hit = &sphere;
        }
      }
      tests += count * step;
      if (!hit) break;
      origin = origin + direction * nearest;
      Vector normal = (origin - Vector::at(hit->centre.data())).unit();
      light += std::exp2(-bounce) * hit->albedo * std::max(normal.dot({0, 0.6, -0.8}), 0.1);
      direction = direction - normal * (2 * direction.dot(normal));
    }
    return light;
  };
  // Rays that graze a sphere magnify rounding errors.
  Output out = expect(n * n, shade, {.step = step, .tolerance = 1e-2, .outliers = 1e-3});
  return {arguments(spheres, out, count, n, bounces), {n, n}, {8, 8}, 17 * tests};
}

} // namespace

Catalogue simulationCases() {
  return {{"black_scholes", blackScholes},
          {"lennard_jones", lennardJones},
          {"mandelbrot", mandelbrot},
          {"monte_carlo", monteCarlo},
          {"nbody", nbody},
          {"ray_spheres", raySpheres},
          {"waves_fp64", wavesFp64}};
}

} // namespace weft::bench
