#include "compiler/cpu/regions/waiting_loops.h"

#include "compiler/common/ir.h"
#include "compiler/cpu/regions/barrier_regions.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace weftc {
namespace {

bool isSharedAndOrdered(const Instruction &access) {
  return (access.isAtomic() || access.isVolatile()) && getLoadStoreAddressSpace(&access) != PrivateSpace;
}

/// Whether arithmetic on values from before the loop decides in which round it ends. Each exit must be tested in every
/// round, since otherwise the branches that lead to it have a say too.
bool endsByItself(const Loop &loop, const DominatorTree &dominators) {
  SmallVector<BasicBlock *> exits;
  loop.getExitingBlocks(exits);
  BasicBlock *latch = loop.getLoopLatch();
  if (!latch || exits.empty()) return false;
  SetVector<Value *> sources;
  for (BasicBlock *exit : exits) {
    if (!dominators.dominates(exit, latch)) return false;
    sources.insert(exit->getTerminator());
  }
  for (size_t next = 0; next < sources.size(); next++) {
    auto *source = dyn_cast<Instruction>(sources[next]);
    if (!source || !loop.contains(source)) continue;
    if (source->mayReadOrWriteMemory() || (isa<PHINode>(source) && source->getParent() != loop.getHeader()))
      return false;
    sources.insert_range(source->operand_values());
  }
  return true;
}

} // namespace

bool pollsMemory(const Instruction &instruction) {
  if (isa<LoadInst>(instruction)) return isSharedAndOrdered(instruction);
  return isa<FenceInst>(instruction) ||
         (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction) && !instruction.use_empty());
}

SmallVector<Loop *> findWaitingLoops(const LoopInfo &loops) {
  SmallVector<Loop *> found(loops.getLoopsInPreorder());
  erase_if(found, [](const Loop *loop) {
    return none_of(loop->blocks(), [](const BasicBlock *block) { return any_of(*block, pollsMemory); });
  });
  if (found.empty()) return found;
  DominatorTree dominators(*found.front()->getHeader()->getParent());
  erase_if(found, [&](const Loop *loop) { return endsByItself(*loop, dominators); });
  return found;
}

void keepWaitingLoopsInShape(Function &function, function_ref<void()> optimize) {
  constexpr StringRef anchor = "__weft_loop_head";
  if (any_of(instructions(function), pollsMemory)) {
    DominatorTree dominators(function);
    LoopInfo loops(dominators);
    for (Loop *loop : findWaitingLoops(loops)) {
      IRBuilder<> builder(&*loop->getHeader()->getFirstInsertionPt());
      CallInst *call = builder.CreateCall(function.getParent()->getOrInsertFunction(anchor, builder.getVoidTy()));
      call->setCannotDuplicate();
      call->setOnlyAccessesInaccessibleMemory();
      call->setDoesNotThrow();
      call->addFnAttr(Attribute::WillReturn);
    }
  }
  optimize();
  lowerCalls(function, anchor, [](IRBuilder<> &, CallInst &) { return nullptr; });
}

Waiting classifyWaiting(Function &function) {
  if (none_of(instructions(function), pollsMemory)) return Waiting::Never;
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  SmallVector<Loop *> waiting = findWaitingLoops(loops);
  if (waiting.empty()) return Waiting::Never;
  SmallVector<CallInst *> barriers = callsTo(function, barrierPrimitive);
  auto meetsInEachRound = [&](const Loop *loop) {
    return loop->getLoopLatch() && any_of(barriers, [&](const CallInst *barrier) {
             return loop->contains(barrier) && dominators.dominates(barrier->getParent(), loop->getLoopLatch());
           });
  };
  return all_of(waiting, meetsInEachRound) ? Waiting::ForOtherGroups : Waiting::ForAnyItem;
}

bool maySignal(Function &function) {
  return any_of(instructions(function), [](const Instruction &write) {
    if (isa<StoreInst>(write)) return isSharedAndOrdered(write);
    return isa<AtomicRMWInst, AtomicCmpXchgInst>(write) && write.use_empty();
  });
}

void orderUpdates(Function &function) {
  using enum AtomicOrdering;
  for (Instruction &instruction : instructions(function)) {
    if (auto *update = dyn_cast<AtomicRMWInst>(&instruction); update && update->getOrdering() == Monotonic)
      update->setOrdering(AcquireRelease);
    if (auto *swap = dyn_cast<AtomicCmpXchgInst>(&instruction); swap && swap->getSuccessOrdering() == Monotonic)
      swap->setSuccessOrdering(AcquireRelease), swap->setFailureOrdering(Acquire);
  }
}

} // namespace weftc
