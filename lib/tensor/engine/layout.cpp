#include "tensor/engine/layout.h"

namespace weft::tensor::detail {
namespace {

/// Leaves room to count the bytes of the widest element.
constexpr int64_t maxElements = INT64_MAX / 32;

} // namespace

int64_t countOf(const Shape &sizes) {
  int64_t count = 1;
  bool isEmpty = false;
  for (int64_t size : sizes) {
    require(size >= 0, "the sizes {} have a negative one", sizes);
    require(!__builtin_mul_overflow(count, std::max<int64_t>(size, 1), &count) && count <= maxElements,
            "the sizes {} give too many elements", sizes);
    isEmpty |= size == 0;
  }
  return isEmpty ? 0 : count;
}

Shape denseStrides(const Shape &sizes, MemoryFormat format) {
  countOf(sizes);
  bool isChannelsLast = format == MemoryFormat::ChannelsLast;
  require(!isChannelsLast || sizes.size() >= 3, "the sizes {} are too few to have channels last", sizes);
  Shape strides(sizes.size());
  int64_t stride = 1;
  auto place = [&](size_t dim) { strides[dim] = std::exchange(stride, stride * std::max<int64_t>(sizes[dim], 1)); };
  if (isChannelsLast) place(1);
  for (size_t dim = sizes.size(); dim-- > 0;)
    if (!isChannelsLast || dim != 1) place(dim);
  return strides;
}

std::optional<Shape> broadcast(const Shape &first, const Shape &second) {
  if (first.size() < second.size()) return broadcast(second, first);
  Shape sizes = first;
  for (auto own = sizes.end() - second.size(); int64_t size : second) {
    if (*own == 1) *own = size;
    if (*own++ != size && size != 1) return std::nullopt;
  }
  return sizes;
}

size_t wrapDim(int64_t dim, size_t rank, const char *operation) {
  int64_t count = std::max<int64_t>(rank, 1);
  require<IndexError>(dim >= -count && dim < count, "{}: there is no dimension {} among {}", operation, dim, rank);
  return dim < 0 ? dim + count : dim;
}

int64_t Layout::end() const {
  require(offset <= maxElements, "the offset {} is too large", offset);
  if (countOf(sizes) == 0) return 0;
  int64_t last = offset;
  for (size_t dim = 0; dim < sizes.size(); ++dim) {
    int64_t reach = 0;
    require(!__builtin_mul_overflow(sizes[dim] - 1, strides[dim], &reach) && reach <= maxElements - last,
            "the strides {} reach too far", strides);
    last += reach;
  }
  return last + 1;
}

bool Layout::hasStrides(const Shape &other) const {
  for (size_t dim = 0; dim < sizes.size(); ++dim)
    if (sizes[dim] > 1 && strides[dim] != other[dim]) return countOf(sizes) == 0;
  return true;
}

bool Layout::isDense() const {
  int64_t count = countOf(sizes);
  // Each step needs a dimension whose stride is all that the earlier ones span.
  for (int64_t span = 1; span < count;) {
    size_t dim = 0;
    while (dim < sizes.size() && (sizes[dim] == 1 || strides[dim] != span)) ++dim;
    if (dim == sizes.size()) return false;
    span *= sizes[dim];
  }
  return true;
}

} // namespace weft::tensor::detail
