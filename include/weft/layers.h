// The layers of neural networks, as in torch.nn.functional. Those on 16-bit tensors compute in `float`.
#pragma once

#include "weft/tensor.h"

namespace weft::tensor {

/// `approximate` is "none" or "tanh".
Tensor gelu(const Tensor &x, std::string_view approximate = "none");
Tensor silu(const Tensor &x);

/// Zeroes each element with the probability `p`, and scales the others. Null is the device's default generator.
Tensor dropout(const Tensor &x, double p = 0.5, bool train = true, Generator *generator = nullptr);

/// The row of `weight` for each of `indices`. One that is out of range is thrown by the next read or synchronisation.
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
/// The same sizes. With `training` it uses the batch's statistics, and moves the running ones, if they are defined,
/// towards them.
Tensor batch_norm(const Tensor &x, const Tensor &running_mean, const Tensor &running_var, const Tensor &weight = {},
                  const Tensor &bias = {}, bool training = false, double momentum = 0.1, double eps = 1e-5);

/// `input` times the transpose of `weight`, plus the bias if it is defined.
Tensor linear(const Tensor &input, const Tensor &weight, const Tensor &bias = {});

/// A matrix of small integers, with a scale for each group of neighbours in a row. Both tensors can be saved.
struct QuantizedWeight {
  /// `Int8`; or `Int32` with an eighth of the columns for 4 bits. Then each 64 columns are eight words, and bits 4i to
  /// 4i + 3 of word j are column 8i + j, plus 8.
  Tensor values;
  Tensor scales; ///< `Float32`, of (rows, groups).
};
/// Rounds to the nearest multiple of each group's scale. `bits` is 4 or 8, and `group` a multiple of 64.
QuantizedWeight quantize(const Tensor &weight, int64_t bits, int64_t group = 64);
Tensor dequantize(const QuantizedWeight &weight);
/// Up to 8 rows of input are rounded to 16 bits, with a scale for each 64 columns, and multiplied as integers.
Tensor linear(const Tensor &input, const QuantizedWeight &weight, const Tensor &bias = {});

struct AttentionOptions {
  Tensor mask = {}; ///< Added to the scores; or, of `Bool`, true where a query may see a key.
  bool is_causal = false;
  std::optional<double> scale = {}; ///< By default, one over the square root of the depth.
};
/// Each is (batch, heads, length, depth). Neighbouring heads of the query may share one of the key and the value. A
/// query that sees no key gives zeros.
Tensor scaled_dot_product_attention(const Tensor &query, const Tensor &key, const Tensor &value,
                                    const AttentionOptions &options = {});

/// `margins` has the elements before and after the last dimension, then the one before it, and so on. `mode` is
/// "constant", "reflect", "replicate" or "circular".
Tensor pad(const Tensor &x, const Shape &margins, std::string_view mode = "constant", Scalar value = 0);
/// Gives the last dimensions these sizes. `mode` is "nearest", or "linear" in any number of dimensions.
Tensor interpolate(const Tensor &x, const Shape &sizes, std::string_view mode = "nearest", bool align_corners = false);

} // namespace weft::tensor
