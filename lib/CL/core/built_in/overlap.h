#pragma once

#include "CL/core/tensor.h"

namespace weft {

/// Whether tensors at these addresses have a byte in common. Blocks of one matrix that lie side by side have none,
/// though their rows alternate in memory. Elements must be whole bytes, and those of `distinct` must not overlap.
bool shareBytes(const Tensor &any, uint64_t anyAddress, const Tensor &distinct, uint64_t distinctAddress);

} // namespace weft
