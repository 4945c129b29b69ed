#pragma once

#include "compiler/cpu/regions/crossing_values.h"

namespace weftc {

class Divergence;

/// Computes ids, addresses and the like again after a barrier, which is cheaper than keeping them for each work-item
/// and keeps their strides in sight.
void rematerialize(const CrossingValues &crossing, const Divergence &divergence);

/// A kernel's argument may be loaded again inside a loop, and that copy then be used after the loop too. If lanes leave
/// at different times, it would count as varying there. This moves such loads to the region's start.
void hoistEscapingArguments(llvm::Function &region);

} // namespace weftc
