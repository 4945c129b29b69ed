// The forward pass of a small neural network, recorded once in a command buffer and replayed for each input.
#include "example.h"

#include <CL/cl_ext_weft.h>

#include <algorithm>
#include <random>

namespace {

constexpr size_t width = 32;
constexpr int layers = 12, inputs = 2000;

constexpr const char *source = R"(
kernel void dense(global const float *weights, global const float *in, global float *out) {
  int neuron = get_global_id(0), width = get_global_size(0);
  float sum = 0;
  for (int k = 0; k < width; ++k) sum += weights[k * width + neuron] * in[k];
  out[neuron] = in[neuron] + max(sum, 0.0f);
})";

using Values = std::vector<float>;

Values randomValues(size_t count, float limit, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution value(-limit, limit);
  Values values(count);
  std::ranges::generate(values, [&] { return value(random); });
  return values;
}

Values forwardOnHost(const std::vector<Values> &weights, Values in) {
  for (const Values &matrix : weights) {
    Values sums(width);
    for (size_t index = 0; index < matrix.size(); ++index) sums[index % width] += matrix[index] * in[index / width];
    for (size_t neuron = 0; neuron < width; ++neuron) in[neuron] += std::max(sums[neuron], 0.0F);
  }
  return in;
}

template <class Function> Function *findExtension(const char *name) {
  void *address = clGetExtensionFunctionAddressForPlatform(cl::Platform::get()(), name);
  if (!address) throw std::runtime_error(fmt::format("the platform has no {}", name));
  return reinterpret_cast<Function *>(address);
}
#define EXTENSION(name) findExtension<name##_t>(#name)

void check(cl_int status) {
  if (status != CL_SUCCESS) throw cl::Error(status, "a function of cl_khr_command_buffer");
}

bool replayAndCheck() {
  cl::Context context(allDevices().at(0));
  cl::CommandQueue queue(context);
  cl::Kernel dense(build(context, source), "dense");

  cl_int status = CL_SUCCESS;
  cl_command_buffer_khr commands = EXTENSION(clCreateCommandBufferKHR)(1, &queue(), nullptr, &status);
  check(status);
  std::vector<Values> weights;
  std::vector<cl::Buffer> matrices, activations{{context, 0, width * sizeof(float)}};
  for (int layer = 0; layer < layers; ++layer) {
    Values &matrix = weights.emplace_back(randomValues(width * width, 0.1F, layer));
    dense.setArg(0, matrices.emplace_back(queue, matrix.begin(), matrix.end(), true));
    dense.setArg(1, activations.back());
    dense.setArg(2, activations.emplace_back(context, 0, width * sizeof(float)));
    // The command keeps these arguments. The queue is in order, so it follows the one before.
    check(EXTENSION(clCommandNDRangeKernelKHR)(commands, nullptr, nullptr, dense(), 1, nullptr, &width, nullptr, 0,
                                               nullptr, nullptr, nullptr));
  }
  check(EXTENSION(clFinalizeCommandBufferKHR)(commands));

  auto *replay = EXTENSION(clEnqueueCommandBufferKHR);
  double total = 0;
  bool right = true;
  for (int count = 0; count < inputs; ++count) {
    Values in = randomValues(width, 1, count), out(width);
    total += milliseconds([&] {
      queue.enqueueWriteBuffer(activations.front(), CL_FALSE, 0, width * sizeof(float), in.data());
      check(replay(0, nullptr, commands, 0, nullptr, nullptr));
      queue.enqueueReadBuffer(activations.back(), CL_TRUE, 0, width * sizeof(float), out.data());
    });
    right &=
        std::ranges::equal(out, forwardOnHost(weights, in), [](float a, float b) { return std::abs(a - b) < 1e-3F; });
  }
  check(EXTENSION(clReleaseCommandBufferKHR)(commands));
  fmt::print("{} layers of {} neurons: {:.1f} microseconds for each input\n", layers, width, 1e3 * total / inputs);
  return right;
}

} // namespace

int main() { return runExample(replayAndCheck); }
