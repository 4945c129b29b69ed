// Finds the loops in which a work-item may wait for another, as it does for a lock.
#pragma once

#include <llvm/Analysis/LoopInfo.h>

namespace weftc {

/// Whether the work-item may learn here of a write that another has made since the last barrier: an atomic or volatile
/// read of shared memory, or a fence.
bool pollsMemory(const llvm::Instruction &instruction);

/// The loops that poll memory and are not proven to end whatever they read. Outer loops come first. No pattern is
/// looked for, so many of these never wait.
llvm::SmallVector<llvm::Loop *> findWaitingLoops(const llvm::LoopInfo &loops);

/// Runs `optimize`, and keeps it from rotating the waiting loops. A work-item is suspended on the back edge, where in
/// the source it holds nothing. Rotation could put that between `atomic_inc` and the `atomic_dec` that takes it back.
void keepWaitingLoopsInShape(llvm::Function &function, llvm::function_ref<void()> optimize);

enum class Waiting {
  Never,
  ForOtherGroups, ///< Each round of each waiting loop has a barrier, so the group's own work-items all get their turn.
  ForAnyItem,
};

/// `function` has been inlined into, and has no irreducible loop.
Waiting classifyWaiting(llvm::Function &function);

/// Whether the function has an atomic or volatile write whose result it does not use. Releasing a lock takes one, and a
/// lock-free update does not.
bool maySignal(llvm::Function &function);

/// Makes each relaxed atomic update an acquire and a release. OpenCL 1.x has no other kind, and the locks that programs
/// build of them work on x86.
void orderUpdates(llvm::Function &function);

} // namespace weftc
