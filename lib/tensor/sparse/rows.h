// Moving and summing the rows of a dense tensor, which are its slices along the first dimension. Each of these has
// gradients, and none uses atomics, so results are the same from run to run.
#pragma once

#include "tensor/state.h"

namespace weft::tensor::detail {

/// A negative position gives zeros.
Tensor selectRows(const Tensor &x, const Tensor &positions);

/// `count` rows of `fill`, but for those at the positions, which are distinct. A negative position drops its row.
Tensor placeRows(const Tensor &x, const Tensor &positions, int64_t count, Scalar fill = 0);

/// A matrix in CSR form. Without weights each is one.
struct RowSums {
  Tensor starts, positions, weights = {};
};

/// Row `r` is the sum of `weights[j] * x[positions[j]]` for `j` from `starts[r]` up to `starts[r + 1]`.
Tensor sumRows(const RowSums &sums, const Tensor &x);

/// For each `j` as above, its `r`.
Tensor ownersOf(const Tensor &starts, int64_t count);

/// The sizes of the tensor, with another number of rows.
Shape withRows(const Tensor &x, int64_t count);

} // namespace weft::tensor::detail
