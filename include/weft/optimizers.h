#pragma once

#include "weft/tensor.h"

#include <map>

namespace weft::tensor {

/// All its state is on the device, so that a step can be part of a `Graph`.
class Optimizer {
public:
  virtual ~Optimizer() = default;

  /// Makes the gradients undefined.
  void zero_grad() const;
  /// Updates each parameter that has a gradient.
  void step() const;

  /// Later steps use it, and so do the replays of a `Graph` that has recorded one.
  void set_lr(double lr) const;
  /// Its own tensors, as `save_safetensors` takes them. The learning rate is among them.
  std::map<std::string, Tensor> state_dict() const { return state_; }
  /// Copies the values. The names and the sizes must be those of `state_dict`.
  void load_state_dict(const std::map<std::string, Tensor> &state) const;

protected:
  /// The parameters are real leaves that require a gradient.
  Optimizer(std::vector<Tensor> parameters, double lr);
  virtual void update(size_t index, const Tensor &parameter, const Tensor &gradient) const = 0;
  /// Makes the tensor part of the state.
  Tensor keep(size_t index, std::string_view name, Tensor tensor);

  std::vector<Tensor> parameters_;
  std::vector<Tensor> rates_; ///< For each parameter, on its device.

private:
  std::map<std::string, Tensor> state_;
};

struct SgdOptions {
  double lr = 1e-3, momentum = 0, weight_decay = 0;
};

class Sgd final : public Optimizer {
public:
  Sgd(std::vector<Tensor> parameters, const SgdOptions &options);

private:
  void update(size_t index, const Tensor &parameter, const Tensor &gradient) const override;

  SgdOptions options_;
  std::vector<Tensor> velocities_;
};

struct AdamOptions {
  double lr = 1e-3, beta1 = 0.9, beta2 = 0.999, eps = 1e-8, weight_decay = 0;
};

class Adam : public Optimizer {
public:
  explicit Adam(std::vector<Tensor> parameters, const AdamOptions &options = {})
      : Adam(std::move(parameters), options, false) {}

protected:
  Adam(std::vector<Tensor> parameters, const AdamOptions &options, bool decouples);

private:
  struct Moments {
    Tensor steps, first, second;
  };

  void update(size_t index, const Tensor &parameter, const Tensor &gradient) const override;

  AdamOptions options_;
  bool decouples_;
  std::vector<Moments> moments_;
};

/// Adam whose weight decay shrinks the parameters, and is no part of the gradient.
class AdamW final : public Adam {
public:
  explicit AdamW(std::vector<Tensor> parameters, const AdamOptions &options = {.weight_decay = 0.01})
      : Adam(std::move(parameters), options, true) {}
};

} // namespace weft::tensor
