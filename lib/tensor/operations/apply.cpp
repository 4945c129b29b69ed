// Elementwise operations in general: broadcasting, and writing in place.
#include "tensor/state.h"

namespace weft::tensor::detail {

Tensor apply(const char *name, std::string code, DType dtype, std::span<const Term> terms, std::string_view helpers) {
  Expression expression{.code = std::move(code), .dtype = dtype, .helpers = helpers, .name = name};
  Shape &sizes = expression.layout.sizes;
  const Tensor *largest = nullptr;
  expression.inputs.reserve(terms.size());
  for (const auto &[operand, as] : terms) {
    const auto *tensor = std::get_if<Tensor>(&operand.value);
    if (!tensor) {
      expression.inputs.push_back({std::get<Scalar>(operand.value), as});
      continue;
    }
    requireDefined(name, *tensor);
    if (largest) requireSameDevice(name, *largest, *tensor);
    if (!largest || tensor->sizes() != sizes) {
      std::optional<Shape> common = broadcast(sizes, tensor->sizes());
      if (!common) fail("{}: {} and {} do not broadcast", name, *largest, *tensor);
      if (!largest || *common != sizes) largest = tensor;
      sizes = std::move(*common);
    }
    expression.inputs.push_back({viewOf(*tensor), as});
  }
  require(largest, "{}: no operand is a tensor", name);
  // The result follows its operand through memory, as with channels last.
  const Layout &model = viewOf(*largest).layout;
  expression.layout.strides = model.sizes == sizes && model.isDense() ? model.strides : denseStrides(sizes);
  return wrap(defer(viewOf(*largest).storage->device(), std::move(expression)));
}

void requireWritable(const char *name, const Tensor &target) {
  const Layout &layout = viewOf(target).layout;
  for (size_t dim = 0; dim < layout.sizes.size(); ++dim)
    require(layout.strides[dim] || layout.sizes[dim] <= 1, "{}: several elements of {} are in one place", name, target);
}

void overwrite(const char *name, const Tensor &target, const Tensor &fresh) {
  requireSameDevice(name, target, fresh);
  const Layout &layout = viewOf(target).layout;
  require(broadcast(layout.sizes, fresh.sizes()) == layout.sizes, "{}: {} cannot hold {}", name, target, fresh);
  requireWritable(name, target);
  EngineLock lock(engineMutex());
  const View &source = viewOf(fresh);
  Storage &storage = *source.storage;
  bool isTaken = source.storage.use_count() == 1 && storage.expression && !storage.expression->code.empty() &&
                 !storage.expression->producer && storage.expression->layout == source.layout;
  if (isTaken) return assign(viewOf(target), *storage.takeExpression());
  assign(viewOf(target), {"x", {{source, source.dtype}}, source.dtype, Layout::dense(fresh.sizes())});
}

const Tensor &inPlace(const char *name, const Tensor &target, bool hasHistory,
                      const std::function<Tensor(const Tensor &)> &operation) {
  requireDefined(name, target);
  TensorState &state = target.state();
  hasHistory |= isTracked(target);
  if (hasHistory) {
    require(!target.requires_grad() || !target.is_leaf(),
            "{}: {} is a leaf that requires a gradient; use a NoGradGuard", name, target);
    require(!state.isView && state.family.use_count() <= 1,
            "{}: {} is a view or has one, and so cannot take a new history", name, target);
  }
  // A derivative may need the old values.
  Tensor result = operation(hasHistory ? target.clone() : target);
  auto kind = [](DType dtype) { return (dtype > DType::Bool) + (dtype >= DType::Float16) + is_complex(dtype); };
  require<DTypeError>(kind(result.dtype()) <= kind(target.dtype()), "{}: {} cannot hold {}", name, target, result);
  if (!hasHistory) return overwrite(name, target, result), target;
  Tensor shared = result.detach();
  overwrite(name, target, shared);
  state.node = record(target.detach(), {{result, std::identity()}}).state().node;
  return target; // NOLINT(bugprone-return-const-ref-from-parameter): it is `*this`, for chains of calls.
}

} // namespace weft::tensor::detail
