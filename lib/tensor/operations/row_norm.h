#pragma once

#include "tensor/state.h"

namespace weft::tensor::detail {

/// Layer norm, or RMS norm unless `isCentered`, over the last dimensions `shape`, in one kernel. Composed of other
/// operations it takes up to five. The result is undefined unless the device is a CPU, all is `Float32`, and nothing
/// needs a gradient. The weight and the bias may be undefined.
Tensor normalizeRows(const Tensor &x, const Shape &shape, const Tensor &weight, const Tensor &bias, bool isCentered,
                     double eps);

} // namespace weft::tensor::detail
