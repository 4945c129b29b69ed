#include "tensor/state.h"

namespace weft::tensor {

using namespace detail;

namespace {

/// A view of part of the tensor. Its gradient goes to the same part of zeros.
Tensor part(const Tensor &tensor, Layout layout, std::function<Tensor(const Tensor &)> again) {
  if (!isTracked(tensor)) return alias(tensor, std::move(layout));
  return record(alias(tensor, std::move(layout)),
                {{tensor, [sizes = tensor.sizes(), again = std::move(again)](const Tensor &g) {
                    Tensor whole = g.new_zeros(sizes);
                    again(whole).copy_(g);
                    return whole;
                  }}});
}

/// A view of all the elements in their order.
Tensor reshaped(const Tensor &tensor, Layout layout) {
  if (!isTracked(tensor)) return alias(tensor, std::move(layout));
  return record(alias(tensor, std::move(layout)),
                {{tensor, [sizes = tensor.sizes()](const Tensor &g) { return g.reshape(sizes); }}});
}

Layout without(Layout layout, size_t dim) {
  for (Shape *list : {&layout.sizes, &layout.strides}) list->erase(list->begin() + dim);
  return layout;
}

size_t existingDim(const Tensor &tensor, int64_t dim, const char *name) {
  requireDefined(name, tensor);
  require(tensor.dim() > 0, "{}: {} has no dimensions", name, tensor);
  return wrapDim(dim, tensor.dim(), name);
}

Shape inferred(const Tensor &tensor, const Shape &given, const char *name) {
  Shape sizes = given;
  if (auto open = std::ranges::find(sizes, -1); open != sizes.end()) {
    *open = 1;
    int64_t others = countOf(sizes);
    require(others > 0, "{}: the sizes {} for {} are ambiguous", name, given, tensor);
    *open = tensor.numel() / others;
  }
  require(countOf(sizes) == tensor.numel(), "{}: {} cannot have the sizes {}", name, tensor, given);
  return sizes;
}

/// Each new dimension must lie within a run of old ones that is evenly strided.
std::optional<Layout> relaid(const Layout &old, const Shape &sizes) {
  Layout layout{sizes, denseStrides(sizes), old.offset};
  if (countOf(sizes) <= 1) return layout;
  size_t next = old.sizes.size();
  int64_t left = 1, stride = 1;
  for (size_t dim = sizes.size(); dim-- > 0;) {
    while (left % sizes[dim] != 0) {
      if (old.sizes[--next] == 1) continue;
      if (left == 1) stride = old.strides[next];
      if (old.strides[next] != stride * left) return std::nullopt;
      left *= old.sizes[next];
    }
    layout.strides[dim] = std::exchange(stride, stride * sizes[dim]);
    left /= sizes[dim];
  }
  return layout;
}

} // namespace

Tensor detail::alias(const Tensor &tensor, Layout layout) {
  TensorState &base = tensor.state();
  EngineLock lock(engineMutex());
  if (!base.family) base.family = std::make_shared<Family>(tensor.weak_state());
  return Tensor(std::make_shared<TensorState>(TensorState{
      .view = {base.view.storage, base.view.dtype, std::move(layout)}, .family = base.family, .isView = true}));
}

Tensor detail::asFresh(Tensor tensor) {
  tensor.state().isView = false;
  tensor.state().family = nullptr;
  return tensor;
}

Tensor Tensor::as_strided(const Shape &sizes, const Shape &strides, std::optional<int64_t> storage_offset) const {
  requireDefined("as_strided", *this);
  Layout layout{sizes, strides, storage_offset.value_or(this->storage_offset())};
  int64_t count = viewOf(*this).storage->bytes / element_size(dtype());
  require(sizes.size() == strides.size() && layout.offset >= 0 &&
              std::ranges::all_of(strides, [](int64_t step) { return step >= 0; }) && layout.end() <= count,
          "as_strided: the sizes {} and strides {} from {} do not fit the storage of {}", sizes, strides, layout.offset,
          *this);
  // Several elements of either tensor may be in one place.
  return record(alias(*this, layout), {{*this, [=, own = viewOf(*this).layout](const Tensor &g) {
                                          Tensor all = positions({count}, g.device()), from = alias(all, own);
                                          Tensor sharers = scatterSums(g.new_ones(own.sizes), from, count);
                                          return take(scatterSums(g, alias(all, layout), count) / sharers, from);
                                        }}});
}

Tensor Tensor::view(const Shape &sizes) const {
  requireDefined("view", *this);
  std::optional<Layout> layout = relaid(viewOf(*this).layout, inferred(*this, sizes, "view"));
  require(layout.has_value(), "view: {} with the strides {} needs a copy to have the sizes {}", *this, strides(),
          sizes);
  return reshaped(*this, std::move(*layout));
}

Tensor Tensor::view_as(const Tensor &other) const {
  requireDefined("view_as", *this, other);
  return view(other.sizes());
}

Tensor Tensor::reshape(const Shape &sizes) const {
  requireDefined("reshape", *this);
  std::optional<Layout> layout = relaid(viewOf(*this).layout, inferred(*this, sizes, "reshape"));
  return layout ? reshaped(*this, std::move(*layout)) : asFresh(contiguous().view(sizes));
}

Tensor Tensor::flatten(int64_t start_dim, int64_t end_dim) const {
  requireDefined("flatten", *this);
  size_t first = wrapDim(start_dim, dim(), "flatten"), last = wrapDim(end_dim, dim(), "flatten");
  require(first <= last, "flatten: dimension {} of {} is after {}", start_dim, *this, end_dim);
  Shape merged = dim() ? sizes() : Shape{1};
  merged[last] = countOf({merged.begin() + first, merged.begin() + last + 1});
  merged.erase(merged.begin() + first, merged.begin() + last);
  return reshape(merged);
}

Tensor Tensor::squeeze(std::optional<int64_t> dim) const {
  requireDefined("squeeze", *this);
  Layout layout = viewOf(*this).layout;
  size_t chosen = wrapDim(dim.value_or(0), this->dim(), "squeeze");
  for (size_t axis = layout.sizes.size(); axis-- > 0;)
    if (layout.sizes[axis] == 1 && (!dim || axis == chosen)) layout = without(layout, axis);
  return reshaped(*this, layout);
}

Tensor Tensor::unsqueeze(int64_t dim) const {
  requireDefined("unsqueeze", *this);
  Layout layout = viewOf(*this).layout;
  size_t axis = wrapDim(dim, this->dim() + 1, "unsqueeze");
  layout.strides.insert(layout.strides.begin() + axis, axis < sizes().size() ? sizes()[axis] * strides()[axis] : 1);
  layout.sizes.insert(layout.sizes.begin() + axis, 1);
  return reshaped(*this, layout);
}

Tensor Tensor::expand(const Shape &sizes) const {
  requireDefined("expand", *this);
  require(sizes.size() >= this->sizes().size(), "expand: {} cannot have the sizes {}", *this, sizes);
  Layout layout{sizes, Shape(sizes.size()), storage_offset()};
  for (size_t dim = sizes.size() - this->dim(), own = 0; dim < sizes.size(); ++dim, ++own) {
    if (sizes[dim] == -1 || sizes[dim] == this->sizes()[own])
      std::tie(layout.sizes[dim], layout.strides[dim]) = std::pair(this->sizes()[own], strides()[own]);
    else
      require(this->sizes()[own] == 1, "expand: {} cannot have the sizes {}", *this, sizes);
  }
  countOf(layout.sizes);
  return record(alias(*this, std::move(layout)), {{*this, std::identity()}});
}

Tensor Tensor::permute(const Shape &dims) const {
  requireDefined("permute", *this);
  require(dims.size() == sizes().size(), "permute: {} is not an order of the dimensions of {}", dims, *this);
  Layout layout{.offset = storage_offset()};
  Shape inverse(dims.size(), -1);
  for (int64_t dim : dims) {
    size_t axis = wrapDim(dim, dims.size(), "permute");
    require(std::exchange(inverse[axis], layout.sizes.size()) < 0,
            "permute: {} is not an order of the dimensions of {}", dims, *this);
    layout.sizes.push_back(sizes()[axis]);
    layout.strides.push_back(strides()[axis]);
  }
  return record(alias(*this, std::move(layout)), {{*this, [=](const Tensor &g) { return g.permute(inverse); }}});
}

Tensor Tensor::transpose(int64_t dim0, int64_t dim1) const {
  requireDefined("transpose", *this);
  size_t first = wrapDim(dim0, dim(), "transpose"), second = wrapDim(dim1, dim(), "transpose");
  Layout layout = viewOf(*this).layout;
  if (first != second)
    for (Shape *list : {&layout.sizes, &layout.strides}) std::swap((*list)[first], (*list)[second]);
  return record(alias(*this, std::move(layout)), {{*this, [=](const Tensor &g) { return g.transpose(dim0, dim1); }}});
}

Tensor Tensor::t() const {
  requireDefined("t", *this);
  require(dim() <= 2, "t: {} has more than two dimensions", *this);
  return transpose(0, -1);
}

Tensor Tensor::slice(int64_t dim, std::optional<int64_t> start, std::optional<int64_t> end, int64_t step) const {
  size_t axis = existingDim(*this, dim, "slice");
  require(step > 0, "slice: the step through {} is {}", *this, step);
  Layout layout = viewOf(*this).layout;
  int64_t size = sizes()[axis];
  auto bound = [&](int64_t index) { return std::clamp<int64_t>(index < 0 ? index + size : index, 0, size); };
  int64_t first = bound(start.value_or(0)), length = bound(end.value_or(size)) - first;
  layout.offset += first * strides()[axis];
  layout.sizes[axis] = length > 0 ? (length - 1) / step + 1 : 0;
  layout.strides[axis] *= std::min(step, size + 1);
  return part(*this, std::move(layout), [=](const Tensor &whole) { return whole.slice(dim, start, end, step); });
}

Tensor Tensor::narrow(int64_t dim, int64_t start, int64_t length) const {
  int64_t size = sizes()[existingDim(*this, dim, "narrow")], first = start < 0 ? start + size : start;
  require<IndexError>(first >= 0 && length >= 0 && length <= size - first,
                      "narrow: {} from {} is outside dimension {} of {}", length, start, dim, *this);
  return slice(dim, first, first + length);
}

Tensor Tensor::select(int64_t dim, int64_t index) const {
  size_t axis = existingDim(*this, dim, "select");
  require<IndexError>(index >= -sizes()[axis] && index < sizes()[axis], "select: {} is outside dimension {} of {}",
                      index, dim, *this);
  return narrow(dim, index, 1).squeeze(dim);
}

Tensor Tensor::diagonal(int64_t offset, int64_t dim1, int64_t dim2) const {
  size_t rows = existingDim(*this, dim1, "diagonal"), columns = existingDim(*this, dim2, "diagonal");
  require(rows != columns, "diagonal: both dimensions of {} are {}", *this, rows);
  int64_t down = std::clamp<int64_t>(-offset, 0, sizes()[rows]),
          across = std::clamp<int64_t>(offset, 0, sizes()[columns]);
  Layout layout = without(without(viewOf(*this).layout, std::max(rows, columns)), std::min(rows, columns));
  layout.offset += down * strides()[rows] + across * strides()[columns];
  layout.sizes.push_back(std::min(sizes()[rows] - down, sizes()[columns] - across));
  layout.strides.push_back(strides()[rows] + strides()[columns]);
  return part(*this, std::move(layout), [=](const Tensor &whole) { return whole.diagonal(offset, dim1, dim2); });
}

Tensor Tensor::unfold(int64_t dim, int64_t size, int64_t step) const {
  int64_t axis = existingDim(*this, dim, "unfold");
  require(size >= 0 && size <= sizes()[axis] && step > 0,
          "unfold: windows of {} in steps of {} do not fit dimension {} of {}", size, step, dim, *this);
  Layout layout = viewOf(*this).layout;
  layout.sizes[axis] = (sizes()[axis] - size) / step + 1;
  layout.strides[axis] *= std::min(step, sizes()[axis] + 1);
  layout.sizes.push_back(size);
  layout.strides.push_back(strides()[axis]);
  // One place in the windows at a time, since those do not overlap.
  return record(alias(*this, std::move(layout)), {{*this, [=, own = sizes()](const Tensor &g) {
                                                     Tensor whole = g.new_zeros(own),
                                                            windows = whole.unfold(axis, size, step);
                                                     for (int64_t place = 0; place < size; ++place)
                                                       windows.select(-1, place).add_(g.select(-1, place));
                                                     return whole;
                                                   }}});
}

std::vector<Tensor> Tensor::split(const Shape &sizes, int64_t dim) const {
  requireDefined("split", *this);
  std::vector<Tensor> parts;
  parts.reserve(sizes.size());
  int64_t start = 0;
  for (int64_t length : sizes) parts.push_back(narrow(dim, std::exchange(start, start + length), length));
  require(start == size(dim), "split: {} does not add up to dimension {} of {}", sizes, dim, *this);
  return parts;
}

std::vector<Tensor> Tensor::split(int64_t size, int64_t dim) const {
  requireDefined("split", *this);
  int64_t total = this->size(dim);
  require(size > 0 || (size == 0 && total == 0), "split: parts of {} cannot make up {}", size, *this);
  Shape lengths(total ? total / size : 1, total ? size : 0);
  if (total && total % size) lengths.push_back(total % size);
  return split(lengths, dim);
}

std::vector<Tensor> Tensor::chunk(int64_t chunks, int64_t dim) const {
  requireDefined("chunk", *this);
  require(chunks > 0, "chunk: {} cannot have {} parts", *this, chunks);
  return size(dim) ? split((size(dim) - 1) / chunks + 1, dim) : split(Shape(chunks, 0), dim);
}

Tensor Tensor::rename(const std::vector<std::string> &names) const {
  requireDefined("rename", *this);
  bool areDistinct = std::ranges::all_of(
      names, [&](const std::string &name) { return name.empty() || std::ranges::count(names, name) == 1; });
  require(areDistinct && (names.empty() || names.size() == sizes().size()), "rename: {} cannot have the names {}",
          *this, names);
  Tensor named = reshaped(*this, viewOf(*this).layout);
  named.state().names = names;
  return named;
}

const Tensor &Tensor::resize_(const Shape &sizes) const {
  requireDefined("resize_", *this);
  if (sizes == this->sizes()) return *this;
  require(!requires_grad(), "resize_: {} requires a gradient", *this);
  Layout layout{sizes, denseStrides(sizes), storage_offset()};
  EngineLock lock(engineMutex());
  Storage &storage = *viewOf(*this).storage;
  if (size_t bytes = layout.end() * element_size(dtype()); bytes > storage.bytes) {
    require(!storage.isExternal, "resize_: the memory of {} is shared with the application, and cannot move", *this);
    // All views of the storage move with it.
    int64_t count = storage.bytes / element_size(dtype());
    Tensor larger = new_empty({layout.end()}, {.pin_memory = is_pinned()});
    larger.narrow(0, 0, count).copy_(as_strided({count}, {1}, 0));
    storage.prepareWrite();
    storage.block = blockOf(larger);
    storage.bytes = bytes;
  }
  state().view.layout = std::move(layout);
  state().names.clear();
  return *this;
}

} // namespace weft::tensor
