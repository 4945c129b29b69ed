// Values that live across the points at which a work-item stops to let others run.
#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IRBuilder.h>

namespace weftc {

/// For each such value, the resumptions at whose start it is live. A resumption is the block with which the work-item
/// goes on. It has one predecessor and no phis.
using CrossingValues = llvm::MapVector<llvm::Instruction *, llvm::SmallVector<llvm::BasicBlock *, 2>>;

CrossingValues findCrossingValues(llvm::Function &function, llvm::ArrayRef<llvm::BasicBlock *> resumptions);

/// Where a use needs its value: for a phi, at the end of the edge's source.
llvm::Instruction *pointOfUse(const llvm::Use &use);

/// Reloads the value at each resumption, and saves it before those where it may have changed.
void carryThroughMemory(llvm::Instruction &value, llvm::ArrayRef<llvm::BasicBlock *> resumptions,
                        llvm::function_ref<llvm::Value *(llvm::IRBuilder<> &)> reload,
                        llvm::function_ref<void(llvm::IRBuilder<> &, llvm::Value *)> save);

} // namespace weftc
