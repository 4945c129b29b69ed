#pragma once

#include "compiler/cpu/regions/crossing_values.h"

namespace weftc {

class Divergence;

/// Computes ids, addresses and the like again after a barrier, which is cheaper than keeping them for each work-item
/// and keeps their strides in sight.
void rematerialize(const CrossingValues &crossing, const Divergence &divergence);

} // namespace weftc
