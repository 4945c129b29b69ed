#pragma once

#include "weft/tensor.h"

namespace weft::tensor {

/// All its state is on the device, so that a step can be part of a `Graph`.
class Optimizer {
public:
  virtual ~Optimizer() = default;

  /// Makes the gradients undefined.
  void zero_grad() const;
  /// Updates each parameter that has a gradient.
  void step() const;

protected:
  /// The parameters are real leaves that require a gradient.
  explicit Optimizer(std::vector<Tensor> parameters);
  virtual void update(size_t index, const Tensor &parameter, const Tensor &gradient) const = 0;

  std::vector<Tensor> parameters_;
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

class Adam final : public Optimizer {
public:
  explicit Adam(std::vector<Tensor> parameters, const AdamOptions &options = {});

private:
  struct Moments {
    Tensor steps, first, second;
  };

  void update(size_t index, const Tensor &parameter, const Tensor &gradient) const override;

  AdamOptions options_;
  std::vector<Moments> moments_;
};

} // namespace weft::tensor
