// Lets a work-item that waits in a loop give way to the others of its group.
//
// Lanes run in lockstep, and tiles one after another, so the work-item that holds a lock may be unable to move while
// another spins on it. The region therefore becomes a coroutine. A work-item that has spent too long in a waiting loop
// saves its live values and returns. When all tiles have run, the group's loop resumes those work-items in turns until
// none is left.
#pragma once

#include "compiler/cpu/lower/item_function.h"
#include "compiler/cpu/regions/scratch.h"

#include <llvm/IR/DebugLoc.h>

namespace weftc {

struct Suspension {
  /// Goes on with the work-item if it is suspended. Null if the region has no waiting loop.
  llvm::Function *resume = nullptr;
  llvm::SmallVector<llvm::DebugLoc> loops;
};

/// Changes a normalised region. Its private arrays and the saved values go into `layout`, shared by the whole group.
Suspension suspendWaitingLoops(llvm::Function &region, const ItemSpace &space, ScratchLayout &layout);

} // namespace weftc
