#pragma once

#include "tensor/state.h"

namespace weft::tensor::detail {

/// A window that has been checked, with a value for each spatial dimension. `input` is only for messages.
struct WindowGeometry {
  WindowGeometry(const char *name, const auto &input, Shape sizes, const Window &window, const Shape &defaultStride)
      : kernel(std::move(sizes)) {
    auto spread = [&](const char *what, const Shape &given, int64_t least) {
      require((given.size() == 1 || given.size() == kernel.size()) &&
                  std::ranges::all_of(given, [&](int64_t value) { return value >= least && value <= INT32_MAX; }),
              "{}: a {} of {} does not suit a window of {} on {}", name, what, given, kernel, input);
      return given.size() == 1 ? Shape(kernel.size(), given[0]) : given;
    };
    spread("size", kernel, 1);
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
      int64_t room = sizes.end()[dim - rank()] + 2 * padding[dim] - span(dim);
      require(room >= 0, "{}: a window of {} does not fit {}", name, kernel, input);
      places.push_back(room / stride[dim] + 1);
    }
    return places;
  }

  Shape kernel, stride, padding, dilation;
};

} // namespace weft::tensor::detail
