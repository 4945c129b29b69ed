#pragma once

#include "compiler/cpu/plan/loop_slices.h"

namespace weftc {

/// The independent slice of one round of a loop, as an item function whose position in x is the round's number in its
/// strip. Its further parameters are an array of `stripRounds` elements for each result, and then `inputs`.
struct OutlinedRound {
  llvm::Function *function = nullptr;
  /// The elements of those arrays: one for each handed value, and last a flag if the slices have `effects`.
  llvm::SmallVector<llvm::Type *> results;
  /// Values from before the loop, and counters. For a counter it takes the value at the start of the strip.
  llvm::SmallVector<llvm::Value *> inputs;
};

/// Leaves the loop as it is.
OutlinedRound outlineRound(const llvm::Loop &loop, const LoopSlices &slices);

} // namespace weftc
