#include "tensor/operations/primitives.h"

#include <numeric>

namespace weft::tensor {

using namespace detail;

namespace {

constexpr std::string_view takeKernel = R"(
kernel void run(global const {0} *from, global const B *positions, global {0} *to) {{
  to[get_global_id(0)] = from[positions[get_global_id(0)]];
}})";

/// A complex number is two reals.
constexpr std::string_view scatterKernel = R"(
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
kernel void run(global const {0} *values, global const B *positions, volatile global {1} *sums) {{
  size_t id = get_global_id(0);
  sums += positions[id / {3}] * {3} + id % {3};
  {1} seen;
  do seen = *sums;
  while ({2}(sums, seen, as_{1}(as_{0}(seen) + values[id])) != seen);
}})";

/// A graph cannot stop to look, so there an index out of range is clamped.
Tensor checkedIndex(const Tensor &tensor, const Tensor &index, int64_t size) {
  require(index.dtype() < DType::Float16, "index: {} cannot index {}", index, tensor);
  Tensor wide = index.to(DType::Int64), wrapped = where(lt(wide, 0), wide + size, wide),
         clamped = clamp(wrapped, 0, size - 1);
  require((size > 0 || index.numel() == 0) &&
              (Stream::current(index.device()).state()->recording || equal(wrapped, clamped)),
          "index: {} reaches outside a dimension of {} in {}", index, size, tensor);
  return clamped;
}

/// The dimensions that tensors index give way to their common sizes: in place if they are adjacent, and else in front.
Tensor gather(const Tensor &tensor, const std::map<int64_t, Tensor> &chosen) {
  int64_t first = chosen.begin()->first, count = std::ssize(chosen);
  if (chosen.rbegin()->first - first >= count) first = 0;
  Shape order;
  for (int64_t dim = 0; dim < tensor.dim(); ++dim)
    if (!chosen.contains(dim)) order.push_back(dim);
  Tensor offsets = tensor.new_zeros({}, {DType::Int64});
  for (auto place = order.begin() + first; const auto &[dim, index] : chosen) {
    place = order.insert(place, dim) + 1;
    offsets = offsets * tensor.size(dim) + checkedIndex(tensor, index, tensor.size(dim));
  }
  Tensor ordered = tensor.permute(order);
  auto start = ordered.sizes().begin();
  Shape before(start, start + first), after(start + first + count, ordered.sizes().end());
  int64_t middle = countOf({start + first, start + first + count}), inner = countOf(after);
  Tensor rows = positions({countOf(before), 1, 1}, tensor.device()) * middle + offsets.reshape({offsets.numel(), 1});
  for (const Shape &more : {offsets.sizes(), after}) before.insert(before.end(), more.begin(), more.end());
  return take(ordered, (rows * inner + positions({inner}, tensor.device())).reshape(before));
}

int64_t dimsTakenBy(const Index &index) {
  const auto *tensor = std::get_if<Tensor>(&index);
  if (tensor) return tensor->dtype() == DType::Bool ? tensor->dim() : 1;
  return std::holds_alternative<int64_t>(index) || std::holds_alternative<Slice>(index);
}

} // namespace

Tensor detail::take(const Tensor &tensor, const Tensor &positions) {
  std::string_view bits =
      std::array{"uchar", "ushort", "uint", "ulong", "ulong2"}[std::countr_zero(element_size(tensor.dtype()))];
  Tensor result = tensor.new_empty(positions.sizes());
  runWritten({fmt::format(takeKernel, bits)}, {positions.numel()}, {tensor, positions, result});
  return record(result, {{tensor, [sizes = tensor.sizes(), from = Saved(positions)](const Tensor &g) {
                            return scatterSums(g, *from, countOf(sizes)).view(sizes);
                          }}});
}

Tensor detail::scatterSums(const Tensor &values, const Tensor &positions, int64_t count) {
  DType dtype = accumulatorType(values.dtype()), real = realType(dtype);
  bool isWide = real == DType::Float64;
  int64_t parts = is_complex(dtype) ? 2 : 1;
  Tensor sums = values.new_zeros({count}, {dtype});
  runWritten({fmt::format(scatterKernel, computeType(real), isWide ? "ulong" : "uint",
                          isWide ? "atom_cmpxchg" : "atomic_cmpxchg", parts)},
             {values.numel() * parts}, {values.to(dtype), positions, sums});
  return sums.to(values.dtype());
}

Tensor Tensor::index(const std::vector<Index> &indices) const {
  int64_t spare = dim() - std::transform_reduce(indices.begin(), indices.end(), int64_t{0}, std::plus(), dimsTakenBy);
  require(spare >= 0, "index: there are too many indices for {}", *this);
  Tensor result = view(sizes());
  std::map<int64_t, Tensor> chosen;
  for (int64_t dim = 0; const Index &index : indices) {
    if (const auto *number = std::get_if<int64_t>(&index)) {
      result = result.select(dim, *number);
    } else if (const auto *range = std::get_if<Slice>(&index)) {
      result = result.slice(dim++, range->start, range->end, range->step);
    } else if (std::holds_alternative<None>(index)) {
      result = result.unsqueeze(dim++);
    } else if (std::holds_alternative<Ellipsis>(index)) {
      dim += std::exchange(spare, 0);
    } else if (Tensor given = std::get<Tensor>(index).to(device()); given.dtype() != DType::Bool) {
      chosen[dim++] = given;
    } else {
      require(std::equal(given.sizes().begin(), given.sizes().end(), result.sizes().begin() + dim),
              "index: the mask {} does not fit {}", given, *this);
      result = given.dim() ? result.flatten(dim, dim + given.dim() - 1) : result.unsqueeze(dim);
      chosen[dim++] = compact(given.flatten(), DType::Int64);
    }
  }
  return chosen.empty() ? result : gather(result, chosen);
}

} // namespace weft::tensor
