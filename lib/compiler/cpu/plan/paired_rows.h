// Two rows in each vector, for groups that are half a vector wide.
//
// A group of 8 x 8 then runs as one of 16 x 4. That is only a change of coordinates: the region takes a position in the
// wider group, and computes the true one from it.
#pragma once

#include "compiler/cpu/lower/item_function.h"

namespace weftc {

class Optimizer;

/// A copy of the normalised region for `space.withPairedRows()`, prepared for lanes. Null if the group has another
/// shape.
llvm::Function *pairRows(llvm::Function &region, const ItemSpace &space, Optimizer &optimizer);

} // namespace weftc
