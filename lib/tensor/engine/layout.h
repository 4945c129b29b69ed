// Where a tensor's elements lie in its storage. All counts are in elements.
#pragma once

#include "tensor/engine/errors.h"

namespace weft::tensor::detail {

constexpr int64_t divideUp(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }

/// Throws for a negative size, or more elements than can be counted.
int64_t countOf(const Shape &sizes);
Shape denseStrides(const Shape &sizes, MemoryFormat format = MemoryFormat::Contiguous);
/// Nothing if they do not broadcast.
std::optional<Shape> broadcast(const Shape &first, const Shape &second);
/// A tensor without dimensions counts as having one.
size_t wrapDim(int64_t dim, size_t rank, const char *operation);

struct Layout {
  Shape sizes, strides;
  int64_t offset = 0;

  static Layout dense(const Shape &sizes, MemoryFormat format = MemoryFormat::Contiguous) {
    return {sizes, denseStrides(sizes, format)};
  }

  /// One past the last element, or zero if there is none.
  int64_t end() const;
  /// The strides agree wherever a size is above one.
  bool hasStrides(const Shape &other) const;
  /// Its elements fill a range of the storage, each once, in some order of the dimensions.
  bool isDense() const;

  bool operator==(const Layout &) const = default;
};

} // namespace weft::tensor::detail
