#include "weft/optimizers.h"

#include "tensor/state.h"

namespace weft::tensor {

using namespace detail;

namespace {

/// target = keep * target + gain * other
void blend(const Tensor &target, double keep, double gain, const Tensor &other) {
  DType dtype = target.dtype();
  overwrite("step", target,
            apply("step", "x * y + z * w", dtype, {{target, dtype}, {keep, dtype}, {gain, dtype}, {other, dtype}}));
}

Tensor decayed(const Tensor &gradient, const Tensor &parameter, double decay) {
  return decay == 0 ? gradient : gradient + decay * parameter;
}

} // namespace

Optimizer::Optimizer(std::vector<Tensor> parameters) : parameters_(std::move(parameters)) {
  for (const Tensor &parameter : parameters_)
    require(parameter.defined() && parameter.requires_grad() && parameter.is_leaf() &&
                is_floating_point(parameter.dtype()),
            "an optimizer's parameter is {}, not a real leaf that requires a gradient", parameter);
}

void Optimizer::zero_grad() const {
  for (const Tensor &parameter : parameters_) parameter.set_grad({});
}

void Optimizer::step() const {
  NoGradGuard guard;
  for (size_t index = 0; index < parameters_.size(); ++index)
    if (Tensor gradient = parameters_[index].grad(); gradient.defined()) update(index, parameters_[index], gradient);
}

Sgd::Sgd(std::vector<Tensor> parameters, const SgdOptions &options)
    : Optimizer(std::move(parameters)), options_(options) {
  require(options.lr >= 0 && options.momentum >= 0 && options.weight_decay >= 0,
          "Sgd: one of lr {}, momentum {} and weight_decay {} is negative", options.lr, options.momentum,
          options.weight_decay);
  if (options.momentum == 0) return;
  for (const Tensor &parameter : parameters_) velocities_.push_back(zeros_like(parameter));
}

void Sgd::update(size_t index, const Tensor &parameter, const Tensor &gradient) const {
  Tensor direction = decayed(gradient, parameter, options_.weight_decay);
  if (!velocities_.empty()) {
    blend(velocities_[index], options_.momentum, 1, direction);
    direction = velocities_[index];
  }
  blend(parameter, 1, -options_.lr, direction);
}

Adam::Adam(std::vector<Tensor> parameters, const AdamOptions &options)
    : Optimizer(std::move(parameters)), options_(options) {
  require(options.lr >= 0 && options.eps >= 0 && options.weight_decay >= 0,
          "Adam: one of lr {}, eps {} and weight_decay {} is negative", options.lr, options.eps, options.weight_decay);
  for (double beta : {options.beta1, options.beta2})
    require(beta >= 0 && beta < 1, "Adam: the beta {} is outside [0, 1)", beta);
  for (const Tensor &parameter : parameters_) {
    Options wide{accumulatorType(parameter.dtype())};
    moments_.push_back({parameter.new_zeros({}, wide), zeros_like(parameter, wide), zeros_like(parameter, wide)});
  }
}

void Adam::update(size_t index, const Tensor &parameter, const Tensor &gradient) const {
  const auto &[steps, first, second] = moments_[index];
  const auto &[lr, beta1, beta2, eps, decay] = options_;
  DType dtype = steps.dtype();
  Tensor direction = decayed(gradient, parameter, decay).to(dtype);
  steps.add_(1);
  blend(first, beta1, 1 - beta1, direction);
  blend(second, beta2, 1 - beta2, square(direction));
  auto unbiased = [&](const Tensor &moment, double beta) {
    return moment * apply("step", "-1 / expm1(x * y)", dtype, {{steps, dtype}, {std::log(beta), dtype}});
  };
  blend(parameter, 1, -lr, unbiased(first, beta1) / (sqrt(unbiased(second, beta2)) + eps));
}

} // namespace weft::tensor
