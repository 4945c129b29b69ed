#include "tensor/state.h"

namespace weft::tensor {

using namespace detail;

namespace {

bool joinsBatch(Arithmetic operation, const Tensor &self, const Operand &other) {
  if (isTracked(self) || isTracked(other)) return false;
  if (const auto *tensor = std::get_if<Tensor>(&other.value))
    return UpdateBatch::add(operation, viewOf(self), &viewOf(*tensor), 0);
  const auto &number = std::get<Scalar>(other.value);
  return !is_complex(number.dtype()) &&
         UpdateBatch::add(operation, viewOf(self), nullptr, static_cast<float>(number.to_double()));
}

const Tensor &combine(const char *name, const Tensor &self, Tensor (*operation)(const Operand &, const Operand &),
                      Arithmetic arithmetic, const Operand &other) {
  requireDefined(name, self, other);
  if (joinsBatch(arithmetic, self, other)) return self; // NOLINT(bugprone-return-const-ref-from-parameter)
  // In `x.mul_(x)` a derivative needs the old values of both.
  const auto *tensor = std::get_if<Tensor>(&other.value);
  bool isOwn = tensor && tensor->is_alias_of(self) && isTracked(other);
  return inPlace(name, self, isTracked(other),
                 [&](const Tensor &x) { return operation(x, isOwn ? tensor->clone() : other); });
}

/// Writes a view, and gives the tensor that it is part of a new history. That tensor is dense, and has no other views.
void assignWithin(const Tensor &base, Layout part, const Tensor &values) {
  const Layout whole{base.sizes(), base.strides()};
  part.offset -= base.storage_offset();
  // A copy whose elements lie as those of `base` do, so that `part` names the same ones.
  auto copyOf = [whole](const Tensor &x) {
    return wrap(allocateView(x.device().state(), x.dtype(), whole)).copy_(x.detach());
  };
  auto replaced = [=](const Tensor &x, const Tensor &inner) {
    Tensor copy = copyOf(x);
    alias(copy, part).copy_(inner.detach());
    return copy;
  };
  inPlace("operator=", base, true, [&](const Tensor &old) {
    return record(replaced(old, values), {{old, [=](const Tensor &g) { return replaced(g, g.new_zeros({})); }},
                                          {values, [=](const Tensor &g) { return alias(copyOf(g), part); }}});
  });
}

} // namespace

void Tensor::operator=(const Tensor &source) && { assign(source); } // NOLINT(bugprone-unhandled-self-assignment)
void Tensor::operator=(Scalar value) && { assign(value); }

void Tensor::assign(const Operand &values) {
  constexpr const char *name = "operator=";
  requireDefined(name, *this, values);
  const bool isTemporary = state_.use_count() == 1;
  if (isTemporary && state_->assignToSource) return state_->assignToSource(values);
  Tensor source = valuesFor(name, *this, sizes(), values);
  // Other views would keep the old history. This one is about to end.
  if (isTemporary && state_->isView && state_->family.use_count() == 2 && (isTracked(*this) || isTracked(source))) {
    const Layout &part = state_->view.layout;
    if (Tensor base(state_->family->base.lock()); base.defined() && viewOf(base).layout.isDense() &&
                                                  part.offset >= base.storage_offset() &&
                                                  part.end() <= viewOf(base).layout.end()) {
      Layout layout = part;
      state_ = nullptr;
      return assignWithin(base, std::move(layout), source);
    }
  }
  copy_(source);
}

Tensor detail::valuesFor(const char *name, const Tensor &target, const Shape &sizes, const Operand &values) {
  const auto *given = std::get_if<Tensor>(&values.value);
  if (!given) return target.new_full({}, std::get<Scalar>(values.value));
  Tensor fitted = given->to(target.device());
  while (fitted.dim() > std::ssize(sizes) && fitted.size(0) == 1) fitted = fitted.squeeze(0);
  require(broadcast(sizes, fitted.sizes()) == sizes, "{}: {} does not broadcast to the sizes {}", name, *given, sizes);
  return fitted;
}

const Tensor &Tensor::add_(const Operand &other) const { return combine("add_", *this, add, Arithmetic::Add, other); }
const Tensor &Tensor::sub_(const Operand &other) const {
  return combine("sub_", *this, sub, Arithmetic::Subtract, other);
}
const Tensor &Tensor::mul_(const Operand &other) const {
  return combine("mul_", *this, mul, Arithmetic::Multiply, other);
}
const Tensor &Tensor::div_(const Operand &other) const {
  return combine("div_", *this, div, Arithmetic::Divide, other);
}
const Tensor &Tensor::neg_() const { return inPlace("neg_", *this, false, tensor::neg); }
const Tensor &Tensor::reciprocal_() const { return inPlace("reciprocal_", *this, false, reciprocal); }
const Tensor &Tensor::square_() const { return inPlace("square_", *this, false, tensor::square); }
const Tensor &Tensor::sqrt_() const { return inPlace("sqrt_", *this, false, tensor::sqrt); }
const Tensor &Tensor::exp_() const { return inPlace("exp_", *this, false, tensor::exp); }
const Tensor &Tensor::log_() const { return inPlace("log_", *this, false, tensor::log); }
const Tensor &Tensor::sin_() const { return inPlace("sin_", *this, false, tensor::sin); }
const Tensor &Tensor::cos_() const { return inPlace("cos_", *this, false, tensor::cos); }
const Tensor &Tensor::tanh_() const { return inPlace("tanh_", *this, false, tensor::tanh); }
const Tensor &Tensor::sigmoid_() const { return inPlace("sigmoid_", *this, false, tensor::sigmoid); }
const Tensor &Tensor::relu_() const { return inPlace("relu_", *this, false, tensor::relu); }
const Tensor &Tensor::conj_() const {
  requireDefined("conj_", *this);
  return is_complex(dtype()) ? inPlace("conj_", *this, false, conj) : *this;
}

const Tensor &Tensor::scale_(Scalar factor, Scalar bias) const {
  return inPlace("scale_", *this, false, [&](const Tensor &x) { return scale(x, factor, bias); });
}

const Tensor &Tensor::clamp_(std::optional<Scalar> min, std::optional<Scalar> max) const {
  return inPlace("clamp_", *this, false, [&](const Tensor &x) { return tensor::clamp(x, min, max); });
}

const Tensor &Tensor::transform_(const std::string &expression) const {
  return inPlace("transform_", *this, false, [&](const Tensor &x) { return map(x, expression); });
}

const Tensor &Tensor::zero_() const {
  requireDefined("zero_", *this);
  return fill_(0);
}

const Tensor &Tensor::fill_(Scalar value) const {
  requireDefined("fill_", *this);
  return copy_(new_full({}, value));
}

const Tensor &Tensor::copy_(const Tensor &source) const {
  requireDefined("copy_", *this, source);
  require(broadcast(sizes(), source.sizes()) == sizes(), "copy_: {} cannot hold {}", *this, source);
  return inPlace("copy_", *this, isTracked(source), [&](const Tensor &old) {
    Tensor moved = source.to(device());
    return record(apply("copy_", "x", dtype(), {{moved.expand(sizes()), dtype()}}),
                  {{moved, std::identity()}, {old, [](const Tensor &g) { return zeros_like(g); }}});
  });
}

} // namespace weft::tensor
