#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Function.h>

namespace weftc {

class Optimizer;

/// Where the work-items meet again after a construct.
struct Merge {
  llvm::BasicBlock *end;
  llvm::BasicBlock *latch = nullptr; ///< Only of a loop.
};

/// By the block that heads the construct.
using Merges = llvm::DenseMap<const llvm::BasicBlock *, Merge>;

/// Nests all branches as SPIR-V demands. Each `if` and each loop then has one entry and an end of its own, and a loop
/// is left only at its latch. No pass may change the blocks afterwards.
Merges structureControlFlow(llvm::Function &entry, Optimizer &optimizer);

} // namespace weftc
