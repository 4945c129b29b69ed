#include "tensor/state.h"

namespace weft::tensor {

using namespace detail;

namespace {

bool isPacked(const Tensor &tensor) { return tensor.is_contiguous() && tensor.storage_offset() == 0; }

} // namespace

Tensor detail::packed(const Tensor &tensor) {
  Tensor plain = tensor.detach();
  return isPacked(plain) ? plain : plain.clone(MemoryFormat::Contiguous);
}

std::shared_ptr<Block> detail::packedBlock(const Tensor &tensor) {
  return isPacked(tensor) ? blockOf(tensor) : blockOf(packed(tensor));
}

Tensor Tensor::clone(std::optional<MemoryFormat> format) const {
  requireDefined("clone", *this);
  const View &own = viewOf(*this);
  Tensor copy =
      format ? wrap(defer(own.storage->device(), {"x", {{own, dtype()}}, dtype(), Layout::dense(sizes(), *format)}))
             : apply("clone", "x", dtype(), {{*this, dtype()}});
  copy.state().names = state().names;
  return record(copy, {{*this, std::identity()}});
}

Tensor Tensor::contiguous(MemoryFormat format) const {
  requireDefined("contiguous", *this);
  return is_contiguous(format) ? *this : clone(format);
}

Tensor Tensor::to(DType dtype) const {
  requireDefined("to", *this);
  return dtype == this->dtype() ? *this : record(apply("to", "x", dtype, {{*this, dtype}}), {{*this, std::identity()}});
}

/// Devices have no context in common, so the bytes pass through the host.
Tensor Tensor::to(Device device) const {
  requireDefined("to", *this);
  Device own = this->device();
  if (device == own) return *this;
  std::vector<std::byte> bytes(numel() * element_size(dtype()));
  read(dtype(), bytes.data(), numel());
  return record(from_bytes(bytes, dtype(), sizes(), {.device = device}),
                {{*this, [=](const Tensor &g) { return g.to(own); }}});
}

Tensor Tensor::pin_memory() const {
  requireDefined("pin_memory", *this);
  if (is_pinned()) return *this;
  Tensor pinned = empty_like(*this, {.pin_memory = true});
  return pinned.copy_(*this);
}

Tensor Tensor::tile(const Shape &repeats) const {
  requireDefined("tile", *this);
  countOf(repeats);
  size_t rank = std::max(repeats.size(), sizes().size());
  Shape own = sizes(), times = repeats, spaced, expanded, result;
  for (Shape *list : {&own, &times}) list->insert(list->begin(), rank - list->size(), 1);
  for (size_t dim = 0; dim < rank; ++dim) {
    spaced.insert(spaced.end(), {1, own[dim]});
    expanded.insert(expanded.end(), {times[dim], own[dim]});
    result.push_back(countOf({times[dim], own[dim]}));
  }
  return asFresh(view(spaced).expand(expanded).clone(MemoryFormat::Contiguous).view(result));
}

Tensor cat(const std::vector<Tensor> &tensors, int64_t dim) {
  for (const Tensor &tensor : tensors) requireDefined("cat", tensor);
  require(!tensors.empty() && tensors[0].dim() > 0, "cat: the first tensor is missing, or has no dimensions");
  const Tensor &first = tensors[0];
  size_t axis = wrapDim(dim, first.dim(), "cat");
  Shape sizes = first.sizes();
  DType dtype = first.dtype();
  int64_t total = 0;
  for (const Tensor &tensor : tensors) {
    requireSameDevice("cat", first, tensor);
    if (tensor.dim() == first.dim()) total += sizes[axis] = tensor.sizes()[axis];
    require(tensor.sizes() == sizes, "cat: {} and {} differ outside dimension {}", first, tensor, dim);
    dtype = promote_types(dtype, tensor.dtype());
  }
  sizes[axis] = total;
  Tensor result = first.new_empty(sizes, {dtype});
  std::vector<Dependence> parts;
  for (int64_t start = 0; const Tensor &tensor : tensors) {
    auto place = [=, length = tensor.size(dim)](const Tensor &whole) { return whole.narrow(dim, start, length); };
    place(result).copy_(tensor.detach());
    parts.push_back({tensor, place});
    start += tensor.size(dim);
  }
  return record(result, parts);
}

} // namespace weft::tensor
