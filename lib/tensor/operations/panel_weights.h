// How the kernels of window_kernels.h and winograd_kernel.h read weights of each type and layout, where they lie.
#pragma once

#include "tensor/engine/recipe.h"
#include "weft/tensor.h"

namespace weft::tensor::detail {

/// For dot-product instructions, two or four neighbouring channels are one word of the input, and one of a panel.
struct Words {
  int64_t length = 1;
  DType input = DType::Float32; ///< Of the elements, if there are several.

  /// These are widened to 16 bits.
  bool areBytePairs() const { return length == 2 && input != DType::BFloat16; }
};

struct PanelWeights {
  /// `weight` is (outputs, channels, taps). A vector has `width` sums.
  PanelWeights(const Tensor &weight, Words words, int64_t width);

  Tensor tensor; ///< A copy only if the kernels cannot read the weight's own layout.
  /// In the kernels' `Weight`s. A step along the channels goes to the next word.
  int64_t start, outputStep, channelStep, tapStep;
  /// Defines `Weight` and `Vector`, and how they are loaded, transposed and multiplied.
  Recipe prelude;
};

} // namespace weft::tensor::detail
