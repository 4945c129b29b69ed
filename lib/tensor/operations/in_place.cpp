#include "tensor/state.h"

namespace weft::tensor {

using namespace detail;

namespace {

const Tensor &combine(const char *name, const Tensor &self, Tensor (*operation)(const Operand &, const Operand &),
                      const Operand &other) {
  // In `x.mul_(x)` a derivative needs the old values of both.
  const auto *tensor = std::get_if<Tensor>(&other.value);
  bool isOwn = tensor && tensor->is_alias_of(self) && isTracked(other);
  return inPlace(name, self, isTracked(other),
                 [&](const Tensor &x) { return operation(x, isOwn ? tensor->clone() : other); });
}

} // namespace

const Tensor &Tensor::add_(const Operand &other) const { return combine("add_", *this, add, other); }
const Tensor &Tensor::sub_(const Operand &other) const { return combine("sub_", *this, sub, other); }
const Tensor &Tensor::mul_(const Operand &other) const { return combine("mul_", *this, mul, other); }
const Tensor &Tensor::div_(const Operand &other) const { return combine("div_", *this, div, other); }
const Tensor &Tensor::neg_() const { return inPlace("neg_", *this, false, neg); }
const Tensor &Tensor::reciprocal_() const { return inPlace("reciprocal_", *this, false, reciprocal); }
const Tensor &Tensor::square_() const { return inPlace("square_", *this, false, square); }
const Tensor &Tensor::sqrt_() const { return inPlace("sqrt_", *this, false, sqrt); }
const Tensor &Tensor::exp_() const { return inPlace("exp_", *this, false, exp); }
const Tensor &Tensor::log_() const { return inPlace("log_", *this, false, log); }
const Tensor &Tensor::sin_() const { return inPlace("sin_", *this, false, sin); }
const Tensor &Tensor::cos_() const { return inPlace("cos_", *this, false, cos); }
const Tensor &Tensor::tanh_() const { return inPlace("tanh_", *this, false, tanh); }
const Tensor &Tensor::sigmoid_() const { return inPlace("sigmoid_", *this, false, sigmoid); }
const Tensor &Tensor::relu_() const { return inPlace("relu_", *this, false, relu); }
const Tensor &Tensor::conj_() const { return is_complex(dtype()) ? inPlace("conj_", *this, false, conj) : *this; }

const Tensor &Tensor::scale_(Scalar factor, Scalar bias) const {
  return inPlace("scale_", *this, false, [&](const Tensor &x) { return scale(x, factor, bias); });
}

const Tensor &Tensor::clamp_(std::optional<Scalar> min, std::optional<Scalar> max) const {
  return inPlace("clamp_", *this, false, [&](const Tensor &x) { return clamp(x, min, max); });
}

const Tensor &Tensor::transform_(const std::string &expression) const {
  return inPlace("transform_", *this, false, [&](const Tensor &x) { return map(x, expression); });
}

const Tensor &Tensor::fill_(Scalar value) const { return copy_(new_full({}, value)); }

const Tensor &Tensor::copy_(const Tensor &source) const {
  require(broadcast(sizes(), source.sizes()) == sizes(), "copy_: {} cannot hold {}", *this, source);
  return inPlace("copy_", *this, isTracked(source), [&](const Tensor &old) {
    Tensor moved = source.to(device());
    return record(apply("copy_", "x", dtype(), {{moved.expand(sizes()), dtype()}}),
                  {{moved, std::identity()}, {old, [](const Tensor &g) { return zeros_like(g); }}});
  });
}

} // namespace weft::tensor
