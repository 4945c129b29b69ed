// Python's `t[...]`, for reading and for writing.
#include "tensor/operations/checks.h"
#include "tensor/operations/primitives.h"

#include <numeric>

namespace weft::tensor {

using namespace detail;

namespace {

/// `keys` are the sorted offsets of the indexed slices, plus one, with zero for an index out of range. Of each run of
/// equal keys only the last writes, so that the result does not depend on the order of work-items.
constexpr std::string_view putKernel = R"(
kernel void index_put(global const long *keys, global const int *order, global const long *within, global const {0} *values,
                global {0} *target) {{
  const long column = get_global_id(0), width = get_global_size(0), last = get_global_id(1), key = keys[last];
  if (key == 0 || (last + 1 < get_global_size(1) && keys[last + 1] == key)) return;
  const long place = key - 1 + within[column];
  long at = last;
  {1} value;
#if ACCUMULATES
  while (at > 0 && keys[at - 1] == key) at--;
  for (value = {2}; at <= last; at++) value = {4};
#else
  value = {3};
#endif
  {5}
}})";

int64_t dimsTakenBy(const Index &index) {
  const auto *tensor = std::get_if<Tensor>(&index);
  if (tensor) return tensor->dtype() == DType::Bool ? tensor->dim() : 1;
  return std::holds_alternative<int64_t>(index) || std::holds_alternative<Slice>(index);
}

/// The elements that a list of indices names. Numbers and slices make a view, some of whose dimensions are then indexed
/// by tensors. Those dimensions give way to the tensors' common sizes: in place if they are adjacent, and else in
/// front.
class Selection {
public:
  Selection(const char *name, const Tensor &tensor, const std::vector<Index> &indices) : name_(name) {
    requireDefined(name, tensor);
    for (const Index &index : indices)
      if (const auto *given = std::get_if<Tensor>(&index)) requireDefined(name, *given);
    int64_t spare =
        tensor.dim() - std::transform_reduce(indices.begin(), indices.end(), int64_t{0}, std::plus(), dimsTakenBy);
    require<IndexError>(spare >= 0, "{}: there are too many indices for {}", name, tensor);
    view_ = tensor.view(tensor.sizes());
    // `own` counts the dimensions of the tensor, and `dim` those of the view.
    for (int64_t dim = 0, own = 0; const Index &index : indices) {
      if (const auto *number = std::get_if<int64_t>(&index)) {
        require<IndexError>(*number >= -view_.size(dim) && *number < view_.size(dim),
                            "{}: {} is outside dimension {} of {}", name, *number, own, tensor);
        view_ = view_.select(dim, *number);
      } else if (const auto *range = std::get_if<Slice>(&index)) {
        view_ = view_.slice(dim++, range->start, range->end, range->step);
      } else if (std::holds_alternative<None>(index)) {
        view_ = view_.unsqueeze(dim++);
      } else if (std::holds_alternative<Ellipsis>(index)) {
        dim += spare;
        own += std::exchange(spare, 0);
      } else if (Tensor given = std::get<Tensor>(index).to(tensor.device()); given.dtype() == DType::Bool) {
        dim += addMask(tensor, dim, given);
      } else {
        checkIntegers(tensor, own, given);
        chosen_[dim++] = given;
      }
      own += dimsTakenBy(index);
    }
    arrange();
  }

  const Tensor &view() const { return view_; }
  bool isView() const { return chosen_.empty(); }

  Shape sizes() const {
    Shape sizes = kept_;
    sizes.insert(sizes.begin() + before_, common_.begin(), common_.end());
    return sizes;
  }

  Tensor gather() const {
    Layout layout = Layout::dense(view_.sizes());
    Shape spread(kept_.size(), 1), gapped = kept_;
    spread.insert(spread.begin() + before_, common_.begin(), common_.end());
    gapped.insert(gapped.begin() + before_, common_.size(), 1);
    // In a graph an index out of range gets this far, and must not reach outside the memory.
    constexpr DType wide = DType::Int64;
    return take(view_,
                apply(name_, "max(x, 0L) + y", wide,
                      {{sliceOffsets(layout).reshape(spread), wide}, {offsetsWithin(layout).reshape(gapped), wide}}));
  }

  /// Records no history. The values broadcast to `sizes`.
  void put(const Tensor &values, bool accumulates) const {
    NoGradGuard guard;
    if (isView()) return void(accumulates ? view_.add_(values) : view_.copy_(values));
    if (countOf(sizes()) == 0) return;
    const auto &[storage, dtype, layout] = viewOf(view_);
    Sorted sorted = sortKeys(sliceOffsets(layout).flatten() + 1, layout.end() + 1);
    Shape order(sizes().size());
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.begin(), order.begin() + before_, order.begin() + before_ + std::ssize(common_));
    // Always a copy, since the values may be elements of the target.
    Tensor rows = values.to(dtype).expand(sizes()).permute(order).clone(MemoryFormat::Contiguous);

    const std::string next = load("values", "order[at] * width + column", dtype);
    Recipe recipe{TypeSet{dtype}.prelude(storage->device()) +
                      fmt::format(putKernel, memoryType(dtype), computeType(dtype), load("target", "place", dtype),
                                  next, narrow("value + " + next, dtype), store("target", "place", "value", dtype)),
                  {},
                  {{"ACCUMULATES", {accumulates}}}};
    EngineLock lock(engineMutex());
    Launch launch = launchOver({countOf(kept_), countOf(common_)}, {});
    for (const Tensor &tensor : {sorted.keys, sorted.order, packed(offsetsWithin(layout)), rows})
      launch.add(blockOf(tensor));
    launch.add(viewOf(view_).forWriting());
    runKernel(view_.device(), recipe, std::move(launch));
  }

private:
  void checkIntegers(const Tensor &tensor, int64_t dim, const Tensor &index) const {
    require<DTypeError>(index.dtype() < DType::Float16, "{}: {} cannot index {}", name_, index, tensor);
    require<DTypeError>(index.dtype() != DType::UInt8,
                        "{}: {} is a mask to PyTorch and numbers to NumPy; convert it to bool or int64", name_, index);
    const int64_t size = tensor.size(dim), least = index.dtype() < DType::Int8 ? 0 : -size;
    constexpr DType wide = DType::Int64;
    refuseAny(apply(name_, "x < y || x >= z", DType::Bool, {{index, wide}, {least, wide}, {size, wide}}), index,
              {fmt::format("{}: {{0}} is outside dimension {} of {}", name_, dim, tensor), true}, Verdict::Now);
    require<IndexError>(size > 0 || index.numel() == 0, "{}: each index is outside dimension {} of {}", name_, dim,
                        tensor);
  }

  /// A mask stands for the coordinates of its true elements. Returns how many dimensions of the view it covers.
  int64_t addMask(const Tensor &tensor, int64_t dim, const Tensor &mask) {
    require(std::equal(mask.sizes().begin(), mask.sizes().end(), view_.sizes().begin() + dim),
            "{}: the mask {} does not fit {}", name_, mask, tensor);
    if (mask.dim() == 0) view_ = view_.unsqueeze(dim);
    const Shape sizes = mask.dim() ? mask.sizes() : Shape{1}, steps = denseStrides(sizes);
    constexpr DType wide = DType::Int64;
    Tensor flat = compact(mask.flatten(), wide);
    for (size_t axis = 0; axis < sizes.size(); ++axis)
      chosen_[dim++] = sizes.size() == 1
                           ? flat
                           : apply(name_, "x / y % z", wide, {{flat, wide}, {steps[axis], wide}, {sizes[axis], wide}});
    return std::ssize(sizes);
  }

  void arrange() {
    std::optional<size_t> place;
    for (int64_t dim = 0; dim < view_.dim(); ++dim) {
      auto entry = chosen_.find(dim);
      if (entry == chosen_.end()) {
        kept_.push_back(view_.size(dim));
        continue;
      }
      const Tensor &index = entry->second;
      // As in PyTorch, a tensor without dimensions acts as a number.
      if (index.dim() == 0) continue;
      std::optional<Shape> common = broadcast(common_, index.sizes());
      require(common.has_value(), "{}: {} does not broadcast with indices of the sizes {}", name_, index, common_);
      common_ = std::move(*common);
      place = place.value_or(kept_.size()) == kept_.size() ? kept_.size() : 0;
    }
    before_ = static_cast<int64_t>(place.value_or(0));
  }

  /// Where each indexed slice starts, in the indices' common sizes. It is -1 if an index is out of range.
  Tensor sliceOffsets(const Layout &layout) const {
    constexpr DType wide = DType::Int64;
    Tensor offsets = view_.new_full({}, layout.offset, {wide});
    for (const auto &[dim, index] : chosen_)
      offsets = apply(name_, "x < 0 || y < -z || y >= z ? -1 : x + (y < 0 ? y + z : y) * w", wide,
                      {{offsets, wide}, {index, wide}, {layout.sizes[dim], wide}, {layout.strides[dim], wide}});
    return offsets;
  }

  /// Of each element from the start of its slice, in the kept sizes.
  Tensor offsetsWithin(const Layout &layout) const {
    Tensor offsets = view_.new_zeros({}, {DType::Int64});
    for (int64_t dim = 0; dim < view_.dim(); ++dim)
      if (!chosen_.contains(dim))
        offsets = offsets.unsqueeze(-1) + positions({layout.sizes[dim]}, view_.device()) * layout.strides[dim];
    return offsets;
  }

  const char *name_;
  Tensor view_;
  std::map<int64_t, Tensor> chosen_; ///< By the view's dimension.
  Shape kept_, common_;              ///< The sizes of the view's other dimensions, and of the indices.
  int64_t before_ = 0;               ///< How many of the kept dimensions come before the common ones.
};

/// It holds the tensors weakly, or a loop such as `x = x.index({ids})` would keep each earlier `x`. In
/// `t.index({ids}) = v` they all live until the end of the statement.
std::function<void(const Operand &)> assignmentTo(const Tensor &source, std::vector<Index> indices) {
  std::vector<std::weak_ptr<TensorState>> tensors{source.weak_state()};
  for (Index &index : indices)
    if (auto *tensor = std::get_if<Tensor>(&index)) tensors.push_back(std::exchange(*tensor, Tensor()).weak_state());
  return [tensors = std::move(tensors), indices = std::move(indices)](const Operand &values) {
    auto next = [weak = tensors.begin()]() mutable {
      Tensor tensor((weak++)->lock());
      require(tensor.defined(),
              "operator=: this is a copy by index, whose source or indices have ended; use index_put_");
      return tensor;
    };
    Tensor target = next();
    std::vector<Index> restored = indices;
    for (Index &index : restored)
      if (auto *tensor = std::get_if<Tensor>(&index)) *tensor = next();
    target.index_put_(restored, values);
  };
}

} // namespace

Tensor Tensor::index(const std::vector<Index> &indices) const {
  Selection selection("index", *this, indices);
  if (selection.isView()) return selection.view();
  Tensor result = selection.gather();
  result.state().assignToSource = assignmentTo(*this, indices);
  return result;
}

const Tensor &Tensor::index_put_(const std::vector<Index> &indices, const Operand &values, bool accumulate) const {
  constexpr const char *name = "index_put_";
  requireDefined(name, *this, values);
  // Returns the values as they were fitted to the selection.
  auto put = [&](const Tensor &target) {
    Selection selection(name, target.detach(), indices);
    requireWritable(name, selection.view());
    Tensor fitted = valuesFor(name, target, selection.sizes(), values);
    selection.put(fitted, accumulate);
    return fitted;
  };
  if (!isTracked(*this) && !isTracked(values)) {
    put(*this);
    return *this;
  }
  // The application may reuse its index tensors before the backward pass.
  std::vector<Index> kept = indices;
  for (Index &index : kept)
    if (auto *tensor = std::get_if<Tensor>(&index); tensor && tensor->defined()) *tensor = tensor->clone();
  auto toOld = [kept, accumulate](const Tensor &g) -> Tensor { return accumulate ? g : g.clone().index_put_(kept, 0); };
  auto toValues = [kept](const Tensor &g) { return g.index(kept); };
  return inPlace(name, *this, true, [&](const Tensor &old) {
    Tensor result = old.detach().clone(), fitted = put(result);
    return record(result, {{old, toOld}, {fitted, toValues}});
  });
}

} // namespace weft::tensor
