// Padding and interpolation.
#include "tensor/operations/dense_window.h"
#include "weft/layers.h"

namespace weft::tensor {

using namespace detail;

namespace {

/// A margin that is negative cuts the tensor.
Tensor padWithValue(Tensor x, Shape margins, Scalar value) {
  const MemoryFormat format = formatOf(x);
  Shape sizes = x.sizes();
  for (int64_t pair = 0; pair < std::ssize(margins) / 2; ++pair) {
    int64_t &before = margins[2 * pair], &after = margins[2 * pair + 1], &size = sizes.rbegin()[pair];
    const int64_t kept = size + std::min<int64_t>(before, 0) + std::min<int64_t>(after, 0);
    require(kept >= 0, "pad: {} and {} cut more than the {} elements of a dimension", before, after, size);
    if (kept < size) x = x.narrow(-1 - pair, std::max<int64_t>(-before, 0), kept);
    size += before + after;
    before = std::max<int64_t>(before, 0);
  }
  if (sizes == x.sizes()) return x.clone(format);
  auto interior = [margins, own = x.sizes()](Tensor whole) {
    for (int64_t pair = 0; pair < std::ssize(margins) / 2; ++pair)
      whole = whole.narrow(-1 - pair, margins[2 * pair], own.rbegin()[pair]);
    return whole;
  };
  Tensor result = x.new_full(sizes, value, {.memory_format = format});
  interior(result).copy_(x.detach());
  return record(result, {{x, interior}});
}

/// One dimension of a linear interpolation, in the type of `x`.
Tensor blendNeighbours(const Tensor &x, int64_t dim, int64_t size, bool alignsCorners) {
  const auto from = static_cast<double>(x.size(dim)), to = static_cast<double>(size);
  const Tensor index = positions({size}, x.device()).to(x.dtype());
  const Tensor source =
      alignsCorners ? index * (size > 1 ? (from - 1) / (to - 1) : 0) : relu((index + 0.5) * (from / to) - 0.5);
  const Tensor first = minimum(source.to(DType::Int64), x.size(dim) - 1);
  Shape spread(x.dim() - dim, 1);
  spread.front() = size;
  const Tensor share = (source - first).view(spread);
  return index_select(x, dim, first) * (1 - share) + index_select(x, dim, minimum(first + 1, x.size(dim) - 1)) * share;
}

} // namespace

Tensor pad(const Tensor &x, const Shape &margins, std::string_view mode, Scalar value) {
  requireDefined("pad", x);
  require(margins.size() % 2 == 0 && std::ssize(margins) / 2 <= x.dim(),
          "pad: {} is not a pair for each of some last dimensions of {}", margins, x);
  if (mode == "constant") return padWithValue(x, margins, value);
  // `x` is a position from the start of the original, and `y` its length.
  const char *source = mode == "reflect"     ? "y - 1 - abs(y - 1 - (long)abs(x))"
                       : mode == "replicate" ? "clamp(x, 0L, y - 1)"
                       : mode == "circular"  ? "(x + y) % y"
                                             : nullptr;
  require(source, "pad: the mode is 'constant', 'reflect', 'replicate' or 'circular', not '{}'", mode);
  Tensor result = x.clone();
  for (int64_t pair = 0; pair < std::ssize(margins) / 2; ++pair) {
    const int64_t before = margins[2 * pair], after = margins[2 * pair + 1], length = x.size(-1 - pair);
    require(length > 0 && length + before + after >= 0 &&
                (mode == "replicate" || std::max(before, after) <= length - (mode == "reflect")),
            "pad: the margins {} are too wide to {} {}", margins, mode == "circular" ? "wrap" : mode, x);
    constexpr DType wide = DType::Int64;
    const Tensor places = positions({length + before + after}, x.device()) - before;
    result = index_select(result, -1 - pair, apply("pad", source, wide, {{places, wide}, {length, wide}}));
  }
  return result;
}

Tensor interpolate(const Tensor &x, const Shape &sizes, std::string_view mode, bool align_corners) {
  requireDefined("interpolate", x);
  require(mode == "nearest" || mode == "linear", "interpolate: the mode is 'nearest' or 'linear', not '{}'", mode);
  require(!sizes.empty() && std::ssize(sizes) <= x.dim() && std::ranges::min(sizes) > 0 &&
              !std::count(x.sizes().end() - std::ssize(sizes), x.sizes().end(), 0),
          "interpolate: the last dimensions of {} cannot get the sizes {}", x, sizes);
  require<DTypeError>(mode == "nearest" || is_floating_point(x.dtype()), "interpolate: {} is not floating-point", x);
  Tensor result = mode == "linear" ? x.to(accumulatorType(x.dtype())) : x;
  constexpr DType wide = DType::Int64;
  for (int64_t dim = x.dim() - std::ssize(sizes); int64_t size : sizes) {
    result = mode == "linear"
                 ? blendNeighbours(result, dim, size, align_corners)
                 : index_select(result, dim,
                                apply("interpolate", "x * y / z", wide,
                                      {{positions({size}, x.device()), wide}, {x.size(dim), wide}, {size, wide}}));
    ++dim;
  }
  return result.to(x.dtype());
}

} // namespace weft::tensor
