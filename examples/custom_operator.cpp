// Adds an operator, swish, whose value and gradient are kernels in OpenCL C, and finds its minimum by descent.
#include <weft/tensors.h>

#include <iostream>

namespace {

using namespace weft::tensor;

constexpr const char *forward = R"(
kernel void run(global T *y, global const T *x, T beta) {
  size_t i = get_global_id(0);
  y[i] = x[i] / (1 + exp(-beta * x[i]));
})";

constexpr const char *backward = R"(
kernel void run(global T *dx, global const T *dy, global const T *x, T beta) {
  size_t i = get_global_id(0);
  T gate = 1 / (1 + exp(-beta * x[i]));
  dx[i] = dy[i] * gate * (1 + beta * x[i] * (1 - gate));
})";

Tensor swish(const Tensor &x, double beta) {
  Tensor y = x.new_empty(x.sizes());
  run_kernel(forward, {x.numel()}, {y}, {x, beta});
  auto derivative = [beta](const Tensor &dy, const std::vector<Tensor> &saved) {
    Tensor dx = dy.new_empty(dy.sizes());
    run_kernel(backward, {dx.numel()}, {dx}, {dy, saved[0], beta});
    return dx;
  };
  return with_gradient(y, {x}, {{x, derivative}});
}

} // namespace

int main() try {
  Library library("demo");
  library.def("swish(Tensor x, *, float beta=1.0) -> Tensor", swish);
  OperatorHandle op("demo::swish");

  Tensor x = linspace(-1, 1, 4).requires_grad_();
  Sgd optimizer({x}, {.lr = 1});
  for (int step = 0; step < 50; ++step) {
    optimizer.zero_grad();
    op.call(x, Keywords{{"beta", 2}}).sum().backward();
    optimizer.step();
  }
  std::cout << to_string(op.schema()) << " with beta=2 is least at\n" << x << "\n";
  // The derivative is zero where 1 + 2x + exp(2x) is.
  return square(1 + 2 * x + exp(2 * x)).max().item<float>() < 1e-6F ? 0 : 1;
} catch (const std::exception &error) {
  std::cerr << "custom-operator: " << error.what() << "\n";
  return 1;
}
