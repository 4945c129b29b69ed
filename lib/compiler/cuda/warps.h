// Votes and shuffles in a warp.
//
// A warp's threads need not meet again after a branch, so the hardware's set of active threads can be smaller than the
// set of work-items that make a call together. That set is therefore worked out in the code, with a vote at each branch
// on the way, and each instruction waits for the threads in it.
#pragma once

#include "binary/kernel_code.h"

#include <llvm/IR/IRBuilder.h>

namespace weftc {

class Optimizer;

/// A primitive that stands for one of the `redux.sync` instructions, until its mask is known.
llvm::Value *createWarpReduction(llvm::IRBuilder<> &builder, llvm::Intrinsic::ID instruction, llvm::Value *value);

/// Comes before any optimisation that copies blocks, and before the work-item primitives are lowered.
void lowerWarpPrimitives(llvm::Function &entry, const weft::Specialization &specialization, Optimizer &optimizer);

/// Answers the votes on a constant. Returns whether there were any.
bool foldVotes(llvm::Function &function);

} // namespace weftc
