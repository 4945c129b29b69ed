// Register coalescing, for the slots in which values wait at barriers.
#pragma once

#include "compiler/cpu/regions/crossing_values.h"

namespace weftc {

/// What the value is kept as. A condition is as wide as a lane.
llvm::Type *slotType(const llvm::Value &value);

/// For each value, the one whose slot it uses. Values of one size share a slot if no barrier needs both. The versions
/// of a variable do so first, so that a loop need not copy it from slot to slot.
llvm::DenseMap<llvm::Instruction *, llvm::Instruction *> shareSlots(const CrossingValues &crossing);

} // namespace weftc
