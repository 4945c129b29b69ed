#include "weft/optimizers.h"

#include "tensor/state.h"

namespace weft::tensor {

using namespace detail;

namespace {

/// target = keep * target + gain * other
void blend(const Tensor &target, const Operand &keep, const Operand &gain, const Tensor &other) {
  const DType dtype = target.dtype(), wide = accumulatorType(dtype);
  overwrite("step", target,
            apply("step", "x * y + z * w", dtype, {{target, dtype}, {keep, wide}, {gain, wide}, {other, dtype}}));
}

Tensor decayed(const Tensor &gradient, const Tensor &parameter, double decay) {
  return decay == 0 ? gradient : gradient + decay * parameter;
}

} // namespace

Optimizer::Optimizer(std::vector<Tensor> parameters, double lr) : parameters_(std::move(parameters)) {
  for (const Tensor &parameter : parameters_)
    require(parameter.defined() && parameter.requires_grad() && parameter.is_leaf() &&
                is_floating_point(parameter.dtype()),
            "an optimizer's parameter is {}, not a real leaf that requires a gradient", parameter);
  for (const Tensor &parameter : parameters_)
    rates_.push_back(keep(rates_.size(), "lr", parameter.new_full({}, lr, {accumulatorType(parameter.dtype())})));
}

Tensor Optimizer::keep(size_t index, std::string_view name, Tensor tensor) {
  // While it is deferred, its value would become a constant of a graph.
  EngineLock lock(engineMutex());
  blockOf(tensor);
  return state_[fmt::format("{}.{}", index, name)] = std::move(tensor);
}

void Optimizer::set_lr(double lr) const {
  require(lr >= 0, "set_lr: {} is negative", lr);
  for (const Tensor &rate : rates_) rate.fill_(lr);
}

void Optimizer::load_state_dict(const std::map<std::string, Tensor> &state) const {
  for (const auto &[name, given] : state)
    require(state_.contains(name) && given.defined() && given.sizes() == state_.at(name).sizes(),
            "load_state_dict: the optimizer has no '{}' like {}", name, given);
  for (const auto &[name, own] : state_) require(state.contains(name), "load_state_dict: '{}' is missing", name);
  NoGradGuard guard;
  for (const auto &[name, own] : state_) own.copy_(state.at(name));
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
    : Optimizer(std::move(parameters), options.lr), options_(options) {
  require(options.lr >= 0 && options.momentum >= 0 && options.weight_decay >= 0,
          "Sgd: one of lr {}, momentum {} and weight_decay {} is negative", options.lr, options.momentum,
          options.weight_decay);
  if (options.momentum == 0) return;
  for (const Tensor &parameter : parameters_)
    velocities_.push_back(keep(velocities_.size(), "momentum_buffer", zeros_like(parameter)));
}

void Sgd::update(size_t index, const Tensor &parameter, const Tensor &gradient) const {
  Tensor direction = decayed(gradient, parameter, options_.weight_decay);
  if (!velocities_.empty()) {
    blend(velocities_[index], options_.momentum, 1, direction);
    direction = velocities_[index];
  }
  blend(parameter, 1, -rates_[index], direction);
}

Adam::Adam(std::vector<Tensor> parameters, const AdamOptions &options, bool decouples)
    : Optimizer(std::move(parameters), options.lr), options_(options), decouples_(decouples) {
  require(options.lr >= 0 && options.eps >= 0 && options.weight_decay >= 0,
          "Adam: one of lr {}, eps {} and weight_decay {} is negative", options.lr, options.eps, options.weight_decay);
  for (double beta : {options.beta1, options.beta2})
    require(beta >= 0 && beta < 1, "Adam: the beta {} is outside [0, 1)", beta);
  for (const Tensor &parameter : parameters_) {
    Options wide{accumulatorType(parameter.dtype())};
    const size_t index = moments_.size();
    moments_.push_back({keep(index, "step", parameter.new_zeros({}, wide)),
                        keep(index, "exp_avg", zeros_like(parameter, wide)),
                        keep(index, "exp_avg_sq", zeros_like(parameter, wide))});
  }
}

void Adam::update(size_t index, const Tensor &parameter, const Tensor &gradient) const {
  const auto &[steps, first, second] = moments_[index];
  const auto &[firstRate, beta1, beta2, eps, decay] = options_;
  DType dtype = steps.dtype();
  Tensor direction = decayed(gradient, parameter, decouples_ ? 0 : decay).to(dtype);
  steps.add_(1);
  blend(first, beta1, 1 - beta1, direction);
  blend(second, beta2, 1 - beta2, square(direction));
  auto unbiased = [&](const Tensor &moment, double beta) {
    return moment * apply("step", "-1 / expm1(x * y)", dtype, {{steps, dtype}, {std::log(beta), dtype}});
  };
  const Tensor &rate = rates_[index];
  blend(parameter, decouples_ ? Operand(1 - rate * decay) : 1, -rate,
        unbiased(first, beta1) / (sqrt(unbiased(second, beta2)) + eps));
}

} // namespace weft::tensor
