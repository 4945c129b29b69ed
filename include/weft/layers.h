// The layers of neural networks, as in torch.nn.functional. Those on 16-bit tensors compute in `float`.
#pragma once

#include "weft/tensor.h"

namespace weft::tensor {

/// `approximate` is "none" or "tanh".
Tensor gelu(const Tensor &x, std::string_view approximate = "none");
Tensor silu(const Tensor &x);

/// Zeroes each element with the probability `p`, and scales the others. Null is the device's default generator.
Tensor dropout(const Tensor &x, double p = 0.5, bool train = true, Generator *generator = nullptr);

/// The row of `weight` for each of `indices`.
Tensor embedding(const Tensor &weight, const Tensor &indices);

// The weight and the bias may be undefined.
/// Over the last dimensions, which have the sizes `shape`, as do the weight and the bias.
Tensor layer_norm(const Tensor &x, const Shape &shape, const Tensor &weight = {}, const Tensor &bias = {},
                  double eps = 1e-5);
/// The default `eps` is the machine epsilon of the type in which it computes.
Tensor rms_norm(const Tensor &x, const Shape &shape, const Tensor &weight = {}, std::optional<double> eps = {});
/// `x` is (batch, channels, ...). The weight and the bias have an element for each channel.
Tensor group_norm(const Tensor &x, int64_t groups, const Tensor &weight = {}, const Tensor &bias = {},
                  double eps = 1e-5);

} // namespace weft::tensor
