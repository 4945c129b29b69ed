#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Instructions.h>

namespace weftc {

class Divergence;

/// For each value that lives across a barrier, the blocks after barriers at whose start it is live.
using CrossingValues = llvm::MapVector<llvm::Instruction *, llvm::SmallVector<llvm::BasicBlock *, 2>>;

/// `resumptions` are the blocks that directly follow a barrier. They have no phis.
CrossingValues findCrossingValues(llvm::Function &function, llvm::ArrayRef<llvm::BasicBlock *> resumptions);

/// Computes ids, addresses and the like again after a barrier, which is cheaper than keeping them for each work-item
/// and keeps their strides in sight.
void rematerialize(const CrossingValues &crossing, const Divergence &divergence);

} // namespace weftc
