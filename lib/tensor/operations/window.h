#pragma once

#include "tensor/state.h"

namespace weft::tensor::detail {

/// A window that has been checked, with a value for each spatial dimension. `input` is only for messages.
struct WindowGeometry {
  WindowGeometry(const char *name, const auto &input, Shape sizes, const Window &window, const Shape &defaultStride)
      : kernel(std::move(sizes)) {
    auto spread = [&](const char *what, const Shape &given, int64_t least) {
      require(given.size() == 1 || given.size() == kernel.size(),
              "{}: the {} {} must have one value, or one for each of the {} spatial dimensions of {}", name, what,
              given, kernel.size(), input);
      for (int64_t value : given)
        require(value >= least && value <= INT32_MAX, "{}: the {} {} has a value outside {} to {}", name, what, given,
                least, INT32_MAX);
      return given.size() == 1 ? Shape(kernel.size(), given[0]) : given;
    };
    spread("kernel", kernel, 1);
    stride = spread("stride", window.stride.empty() ? defaultStride : window.stride, 1);
    padding = spread("padding", window.padding, 0);
    dilation = spread("dilation", window.dilation, 1);
  }

  int64_t rank() const { return std::ssize(kernel); }
  int64_t span(int64_t dim) const { return (kernel[dim] - 1) * dilation[dim] + 1; }

  /// The number of places that it takes along each of the last of these sizes.
  Shape placesIn(const char *name, const auto &input, const Shape &sizes) const {
    Shape places;
    for (int64_t dim = 0; dim < rank(); ++dim) {
      int64_t length = sizes.end()[dim - rank()] + 2 * padding[dim];
      require(span(dim) <= length,
              "{}: the kernel {} does not fit {}: it spans {} in spatial dimension {}, which has {} with its padding",
              name, kernel, input, span(dim), dim, length);
      places.push_back((length - span(dim)) / stride[dim] + 1);
    }
    return places;
  }

  Shape kernel, stride, padding, dilation;
};

} // namespace weft::tensor::detail
