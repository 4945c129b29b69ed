#include "compiler/vulkan/control_flow.h"

#include "compiler/common/compile_error.h"
#include "compiler/common/ir.h"
#include "compiler/common/optimizer.h"
#include "compiler/simd/normalize.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace weftc {
namespace {

/// LLVM structures only what leads to the function's end. The new exits are never taken.
void giveEndlessLoopsAnExit(Function &entry) {
  DominatorTree dominators(entry);
  LoopInfo loops(dominators);
  for (Loop *loop : loops) {
    if (!loop->hasNoExitBlocks()) continue;
    BasicBlock *exit = BasicBlock::Create(entry.getContext(), "", &entry),
               *last = SplitEdge(loop->getLoopLatch(), loop->getHeader());
    createPlainReturn(*exit);
    ReplaceInstWithInst(last->getTerminator(),
                        BranchInst::Create(loop->getHeader(), exit, ConstantInt::getTrue(entry.getContext())));
  }
}

/// The header gets nothing but phis, and the latch nothing but its branch.
void isolateLoops(Function &entry, Merges &merges) {
  DominatorTree dominators(entry);
  LoopInfo loops(dominators);
  for (Loop *loop : loops.getLoopsInPreorder()) {
    BasicBlock *header = loop->getHeader(), *latch = loop->getLoopLatch();
    if (!latch || loop->getExitingBlock() != latch) throw InternalError("a loop is not structured");
    latch = SplitBlock(latch, latch->getTerminator(), &dominators, &loops);
    SplitBlock(header, header->getFirstNonPHIIt(), &dominators, &loops);
    merges[header] = {SplitBlockPredecessors(loop->getExitBlock(), latch, "", &dominators, &loops), latch};
  }
}

} // namespace

Merges structureControlFlow(Function &entry, Optimizer &optimizer) {
  normalizeControlFlow(entry, optimizer);
  giveEndlessLoopsAnExit(entry);
  normalizeControlFlow(entry, optimizer);
  optimizer.run(entry, "unify-loop-exits,structurizecfg,instsimplify,dce");
  for (BasicBlock &block : entry)
    if (BasicBlock *only = block.getUniqueSuccessor(); only && !block.getSingleSuccessor()) {
      only->removePredecessor(&block, true);
      ReplaceInstWithInst(block.getTerminator(), BranchInst::Create(only));
    }

  Merges merges;
  isolateLoops(entry, merges);
  SmallPtrSet<BasicBlock *, 8> latches;
  for (const Merge &loop : merges.values()) latches.insert(loop.latch);
  DominatorTree dominators(entry);
  const PostDominatorTree postDominators(entry);
  // Inner branches come first, so that each takes only its own paths to an end that several share.
  for (BasicBlock *block :
       map_to_vector(post_order(dominators.getRootNode()), [](DomTreeNode *node) { return node->getBlock(); })) {
    if (succ_size(block) < 2 || latches.contains(block)) continue;
    BasicBlock *shared = postDominators[block]->getIDom()->getBlock();
    auto own =
        filter_to_vector(predecessors(shared), [&](BasicBlock *from) { return dominators.dominates(block, from); });
    merges[block] = {SplitBlockPredecessors(shared, own, "", &dominators)};
  }
  return merges;
}

} // namespace weftc
