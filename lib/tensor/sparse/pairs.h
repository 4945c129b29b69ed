#pragma once

#include "tensor/sparse/pattern.h"

namespace weft::tensor::detail {

/// The pairs of a window over coalesced sites (batch, depth, height, width). They are built on the device the first
/// time, and kept with the pattern. A submanifold window has stride 1 and is centred.
Pairs pairsOf(const char *name, const SparseTensor &input, const Shape &kernel, const Window &window,
              bool isSubmanifold);

} // namespace weft::tensor::detail
