// A window that slides over the last dimensions of a dense tensor, for convolution and pooling.
#pragma once

#include "tensor/operations/window.h"

namespace weft::tensor::detail {

struct DenseWindow : WindowGeometry {
  DenseWindow(const char *name, const Tensor &tensor, const Shape &sizes, const Window &window,
              const Shape &defaultStride);
  DenseWindow(WindowGeometry geometry, Shape input, Shape output)
      : WindowGeometry(std::move(geometry)), input(std::move(input)), output(std::move(output)) {}

  /// Whether its sizes, strides and dilations are constants in kernels.
  bool isFixed() const;
  int64_t taps() const { return countOf(kernel); }
  /// As `pad` takes them.
  Shape margins(int64_t sign = 1) const;
  /// A view of a padded input as (leading..., output..., kernel...).
  Tensor windows(Tensor padded) const;

  /// Gives a kernel the type `Geometry` and its functions, and adds the argument of that type. The kernel's indices
  /// reach up to `largest`.
  void describe(Recipe &recipe, Launch &launch, int64_t largest) const;

  Shape input, output; ///< The spatial sizes.
};

/// Whether it is an image or a volume whose channels are adjacent. Results then keep that order.
bool hasChannelsLast(const Tensor &tensor);
inline MemoryFormat formatOf(const Tensor &tensor) {
  return hasChannelsLast(tensor) ? MemoryFormat::ChannelsLast : MemoryFormat::Contiguous;
}

} // namespace weft::tensor::detail
