#include "weft/layers.h"

#include "tensor/operations/row_norm.h"

#include <numbers>
#include <numeric>

namespace weft::tensor {

using namespace detail;

namespace {

void requireReal(const char *name, const Tensor &x) {
  requireDefined(name, x);
  require<DTypeError>(is_floating_point(x.dtype()), "{}: {} is not floating-point", name, x);
}

/// `value` and `slope` are expressions in `x` and the constants `y` and `z`.
Tensor activation(const char *name, const Tensor &x, const char *value, const char *slope, double y = 0, double z = 0) {
  requireReal(name, x);
  const DType dtype = x.dtype(), wide = accumulatorType(dtype);
  Tensor result = apply(name, value, dtype, {{x, dtype}, {y, wide}, {z, wide}});
  if (!isTracked(x)) return result;
  return record(result, {{x, [=, at = Saved(x)](const Tensor &g) {
                            return apply(name, fmt::format("w * ({})", slope), dtype,
                                         {{*at, dtype}, {y, wide}, {z, wide}, {g, dtype}});
                          }}});
}

Shape lastDimensions(const char *name, const Tensor &x, const Shape &shape) {
  requireReal(name, x);
  require(!shape.empty() && std::ssize(shape) <= x.dim() &&
              std::equal(shape.rbegin(), shape.rend(), x.sizes().rbegin()),
          "{}: {} does not end in the sizes {}", name, x, shape);
  Shape dims(shape.size());
  std::iota(dims.begin(), dims.end(), x.dim() - std::ssize(shape));
  return dims;
}

/// It is read several times. If it is still deferred, it is computed now, as part of any product that it follows.
Tensor computed(const Tensor &x) {
  Tensor wide = x.to(accumulatorType(x.dtype()));
  EngineLock lock(engineMutex());
  viewOf(x).storage->materialize();
  return wide;
}

Tensor inverseRootMeanSquare(const Tensor &x, const Shape &dims, double eps) {
  return rsqrt(square(x).mean(dims, true) + eps);
}

/// Subtracting twice is cheaper than storing the differences.
Tensor standardized(const Tensor &x, const Shape &dims, double eps) {
  const Tensor wide = computed(x), mean = wide.mean(dims, true), factor = inverseRootMeanSquare(wide - mean, dims, eps);
  return (wide - mean) * factor;
}

/// The weight and the bias must have the sizes `given`, and broadcast as the sizes `seen`.
Tensor affine(const char *name, const Tensor &x, Tensor normalized, const Tensor &weight, const Tensor &bias,
              const Shape &given, const Shape &seen) {
  for (const Tensor &parameter : {weight, bias}) {
    if (!parameter.defined()) continue;
    requireSameDevice(name, x, parameter);
    require(parameter.sizes() == given && is_floating_point(parameter.dtype()),
            "{}: {} is not floating-point with the sizes {}, as {} needs", name, parameter, given, x);
  }
  if (weight.defined()) normalized = normalized * weight.reshape(seen);
  if (bias.defined()) normalized = normalized + bias.reshape(seen);
  return normalized.to(x.dtype());
}

} // namespace

Tensor gelu(const Tensor &x, std::string_view approximate) {
  using std::numbers::inv_sqrtpi, std::numbers::sqrt2;
  if (approximate == "none")
    return activation("gelu", x, "x / 2 * (1 + erf(x * y))", "(1 + erf(x * y)) / 2 + x * z * exp(x * x / -2)",
                      1 / sqrt2, inv_sqrtpi / sqrt2);
  require(approximate == "tanh", "gelu: the approximation is 'none' or 'tanh', not '{}'", approximate);
  return activation("gelu", x, "x / 2 * (1 + tanh(y * (x + z * x * x * x)))",
                    "(1 + tanh(y * (x + z * x * x * x))) / 2 * "
                    "(1 + x * (1 - tanh(y * (x + z * x * x * x))) * y * (1 + 3 * z * x * x))",
                    sqrt2 * inv_sqrtpi, 0.044715);
}

Tensor silu(const Tensor &x) {
  return activation("silu", x, "x / (1 + exp(-x))", "(1 + x / (1 + exp(x))) / (1 + exp(-x))");
}

Tensor dropout(const Tensor &x, double p, bool train, Generator *generator) {
  requireReal("dropout", x);
  require(p >= 0 && p <= 1, "dropout: the probability {} for {} is not from 0 to 1", p, x);
  if (!train || p == 0) return x;
  Tensor isKept = rand(x.sizes(), {DType::Float32, x.device()}, generator) >= p;
  return x * isKept * (p < 1 ? 1 / (1 - p) : 0);
}

Tensor layer_norm(const Tensor &x, const Shape &shape, const Tensor &weight, const Tensor &bias, double eps) {
  const Shape dims = lastDimensions("layer_norm", x, shape);
  if (Tensor result = normalizeRows(x, shape, weight, bias, true, eps); result.defined()) return result;
  return affine("layer_norm", x, standardized(x, dims, eps), weight, bias, shape, shape);
}

Tensor rms_norm(const Tensor &x, const Shape &shape, const Tensor &weight, std::optional<double> eps) {
  const Shape dims = lastDimensions("rms_norm", x, shape);
  const double added = eps.value_or(x.dtype() == DType::Float64 ? 0x1p-52 : 0x1p-23);
  if (Tensor result = normalizeRows(x, shape, weight, {}, false, added); result.defined()) return result;
  const Tensor wide = computed(x);
  return affine("rms_norm", x, wide * inverseRootMeanSquare(wide, dims, added), weight, {}, shape, shape);
}

Tensor group_norm(const Tensor &x, int64_t groups, const Tensor &weight, const Tensor &bias, double eps) {
  requireReal("group_norm", x);
  require(x.dim() >= 2 && groups > 0 && x.size(1) % groups == 0, "group_norm: {} has no channels that make {} groups",
          x, groups);
  const int64_t members = countOf({x.sizes().begin() + 1, x.sizes().end()}) / groups;
  Shape channels(x.dim() - 1, 1);
  channels.front() = x.size(1);
  return affine("group_norm", x, standardized(x.reshape({x.size(0), groups, members}), {2}, eps).reshape(x.sizes()),
                weight, bias, {x.size(1)}, channels);
}

Tensor batch_norm(const Tensor &x, const Tensor &running_mean, const Tensor &running_var, const Tensor &weight,
                  const Tensor &bias, bool training, double momentum, double eps) {
  constexpr const char *name = "batch_norm";
  requireReal(name, x);
  require(x.dim() >= 2, "{}: {} has no channels", name, x);
  const Shape given{x.size(1)};
  Shape channels(x.dim() - 1, 1), others(x.dim() - 1);
  channels.front() = x.size(1);
  std::iota(others.begin() + 1, others.end(), 2);
  for (const Tensor &running : {running_mean, running_var}) {
    if (training && !running.defined()) continue;
    requireSameDevice(name, x, running);
    require(running.sizes() == given, "{}: the running statistic {} is not a vector of the channels of {}", name,
            running, x);
  }
  const Tensor wide = training ? computed(x) : x.to(accumulatorType(x.dtype()));
  if (!training) {
    // One factor and one term for each channel leave the least to do for each element.
    const Tensor factor = affine(name, wide, rsqrt(running_var.to(wide.dtype()) + eps), weight, {}, given, given);
    const Tensor term = affine(name, wide, -running_mean * factor, {}, bias, given, given);
    return (wide * factor.reshape(channels) + term.reshape(channels)).to(x.dtype());
  }
  const auto count = static_cast<double>(x.numel()) / static_cast<double>(x.size(1));
  require(count != 1, "{}: {} has only one value in each channel", name, x);
  const Tensor mean = wide.mean(others, true), variance = square(wide - mean).mean(others, true);
  Tensor result = affine(name, x, (wide - mean) * rsqrt(variance + eps), weight, bias, given, channels);
  NoGradGuard guard;
  if (running_mean.defined()) running_mean.add_((mean.view(given) - running_mean) * momentum);
  if (running_var.defined()) running_var.add_((variance.view(given) * (count / (count - 1)) - running_var) * momentum);
  return result;
}

} // namespace weft::tensor
