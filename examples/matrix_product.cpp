// A tiled matrix product, written as for a GPU, checked and timed. It is an ordinary OpenCL program: it runs on the
// first platform that the ICD loader offers.
#include "example.h"

#include <algorithm>
#include <random>

namespace {

constexpr int size = 1024;
constexpr int tile = 16;
constexpr int runs = 5;

constexpr const char *source = R"(
kernel void multiply(global const float *a, global const float *b, global float *c, int size) {
  local float tileA[TILE][TILE], tileB[TILE][TILE];
  int x = get_local_id(0), y = get_local_id(1);
  int column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int start = 0; start < size; start += TILE) {
    tileA[y][x] = a[row * size + start + x];
    tileB[y][x] = b[(start + y) * size + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; ++k) sum += tileA[y][k] * tileB[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * size + column] = sum;
})";

using Matrix = std::vector<float>;

/// Small whole numbers keep every sum exact, so that the check needs no tolerance.
Matrix randomMatrix(unsigned seed) {
  std::minstd_rand random(seed);
  std::uniform_int_distribution element(-8, 8);
  Matrix matrix(size * size);
  std::ranges::generate(matrix, [&] { return element(random); });
  return matrix;
}

Matrix multiplyOnHost(const Matrix &a, const Matrix &b) {
  Matrix c(size * size);
  for (int row = 0; row < size; ++row)
    for (int k = 0; k < size; ++k)
      for (int column = 0; column < size; ++column) c[row * size + column] += a[row * size + k] * b[k * size + column];
  return c;
}

bool multiplyAndCheck() {
  cl::Device device = allDevices().at(0);
  cl::Context context(device);
  cl::CommandQueue queue(context, device);
  fmt::print("{}: {}\n", cl::Platform::get().getInfo<CL_PLATFORM_NAME>(), device.getInfo<CL_DEVICE_NAME>());

  Matrix a = randomMatrix(1), b = randomMatrix(2), c(size * size);
  cl::Buffer bufferA(queue, a.begin(), a.end(), true), bufferB(queue, b.begin(), b.end(), true);
  cl::Buffer bufferC(context, CL_MEM_WRITE_ONLY, c.size() * sizeof(float));

  cl::Program program = build(context, source, fmt::format("-DTILE={}", tile));
  cl::KernelFunctor<cl::Buffer, cl::Buffer, cl::Buffer, int> multiply(program, "multiply");
  cl::EnqueueArgs range(queue, {size, size}, {tile, tile});

  std::array<double, runs> times{};
  for (double &time : times) time = milliseconds([&] { multiply(range, bufferA, bufferB, bufferC, size).wait(); });
  double best = std::ranges::min(times);
  fmt::print("{0} x {0} matrix product: {1:.2f} ms, {2:.1f} GFLOP/s (best of {3})\n", size, best,
             2e-6 * size * size * size / best, runs);

  cl::copy(queue, bufferC, c.begin(), c.end());
  return c == multiplyOnHost(a, b);
}

} // namespace

int main() { return runExample(multiplyAndCheck); }
