// The kernels under convolutions and linear layers. Their results are deferred, and have no history.
#pragma once

#include "tensor/operations/dense_window.h"

namespace weft::tensor::detail {

/// The sums that stay in registers: rows, and vectors in each.
struct Tile {
  int64_t rows, vectors;
};

/// The tile that covers so many vectors in the least time, counting the idle part of the last one. Each tile is a
/// build, so the number of rows, which varies from call to call, has no say.
Tile chooseTile(int64_t vectors, const DeviceState &device);

/// The input is (batch, channels, spatial...) and the weight (outputs, channels / groups, kernel...). The bias may be
/// undefined. The result has its channels last.
Tensor windowProduct(const char *name, const Tensor &input, const Tensor &weight, const Tensor &bias,
                     const DenseWindow &window, int64_t groups);

/// Whether the next function has a fast kernel for an input of that type and a weight of that size.
bool hasPackedProduct(const DeviceState &device, DType dtype, int64_t depth);

/// (rows, depth) times the transpose of (outputs, depth). 8-bit integers give `Int32`, and need an even depth.
Tensor packedProduct(const char *name, const Tensor &input, const Tensor &weight, const Tensor &bias);

/// The gradient of a real weight on a CPU, as (group, tap and channel, output). Both operands have their channels last,
/// and the input is padded.
Tensor windowCorrelation(const Tensor &padded, const Tensor &output, const DenseWindow &window, int64_t groups);

} // namespace weft::tensor::detail
