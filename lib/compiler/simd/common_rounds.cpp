#include "compiler/simd/common_rounds.h"

#include "compiler/simd/markers.h"
#include "compiler/simd/widen_serial.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

namespace weftc {
namespace {

constexpr unsigned maxCopiedInstructions = 80;

/// The branch that lets only some lanes into the loop. Null if all lanes enter it, or none.
BranchInst *entryTest(const Loop &loop, const Divergence &divergence) {
  BasicBlock *before = loop.getLoopPreheader()->getSinglePredecessor();
  return before && divergence.splits(divergence.order().indexOf(before)) ? cast<BranchInst>(before->getTerminator())
                                                                         : nullptr;
}

/// Whether any lane would go elsewhere than to `target`.
Value *anyAvoids(IRBuilder<> &builder, BranchInst &branch, const BasicBlock *target) {
  Value *condition = branch.getCondition();
  return createMarker(builder, Marker::Any,
                      branch.getSuccessor(0) == target ? builder.CreateNot(condition) : condition);
}

/// Values pass between the copies through variables, which are added to `variables`.
void copyForCommonRounds(Loop &loop, BranchInst *test, SmallVectorImpl<AllocaInst *> &variables) {
  BasicBlock *preheader = loop.getLoopPreheader(), *header = loop.getHeader(), *latch = loop.getLoopLatch();
  Function &function = *header->getParent();
  for (BasicBlock *block : {header, loop.getExitBlock()})
    while (auto *phi = dyn_cast<PHINode>(&block->front()))
      if (AllocaInst *variable = DemotePHIToStack(phi)) variables.push_back(variable);
  if (!test) preheader = preheader->splitBasicBlock(preheader->getTerminator());
  for (Instruction *value : to_vector(make_pointer_range(*preheader)))
    if (value->isUsedOutsideOfBlock(preheader)) variables.push_back(DemoteRegToStack(*value));
  BasicBlock *rest = preheader->splitBasicBlock(preheader->getTerminator());

  ValueToValueMapTy copies;
  SmallVector<BasicBlock *> blocks{preheader, rest}, copied;
  append_range(blocks, loop.blocks());
  for (BasicBlock *block : blocks) copies[block] = copied.emplace_back(CloneBasicBlock(block, copies, "", &function));
  remapInstructionsInBlocks(copied, copies);

  auto *copiedLatch = cast<BasicBlock>(copies[latch]), *copiedHeader = cast<BasicBlock>(copies[header]);
  auto &repeat = *cast<BranchInst>(copiedLatch->getTerminator());
  IRBuilder<> builder(&repeat);
  Value *anyLeaves = anyAvoids(builder, repeat, copiedHeader);
  BasicBlock *handOver = copiedLatch->splitBasicBlock(&repeat);
  repeat.replaceSuccessorWith(copiedHeader, rest);
  ReplaceInstWithInst(copiedLatch->getTerminator(), BranchInst::Create(handOver, copiedHeader, anyLeaves));

  if (!test) return preheader->getSinglePredecessor()->getTerminator()->setSuccessor(0, copied.front());
  builder.SetInsertPoint(test);
  Value *anyStaysOut = anyAvoids(builder, *test, preheader);
  BasicBlock *before = test->getParent(), *some = before->splitBasicBlock(test);
  ReplaceInstWithInst(before->getTerminator(), BranchInst::Create(some, copied.front(), anyStaysOut));
}

} // namespace

bool hasCommonRounds(const Loop &loop, const Divergence &divergence, const Strides &strides) {
  BasicBlock *latch = loop.getLoopLatch();
  if (!loop.isInnermost() || loop.getExitingBlock() != latch || !divergence.splits(divergence.order().tailOf(&loop)))
    return false;
  BranchInst *test = entryTest(loop, divergence);
  const auto *bound = dyn_cast<ICmpInst>(cast<BranchInst>(latch->getTerminator())->getCondition());
  if (divergence.isPartial(test ? test->getParent() : loop.getLoopPreheader()) || !bound || bound->isEquality() ||
      !strides[bound->getOperand(0)] || !strides[bound->getOperand(1)])
    return false;
  size_t size = 0;
  for (const BasicBlock *block : loop.blocks()) {
    // A loop over lanes gains nothing, and a vote would see other lanes.
    auto isUnsuitable = [](const Instruction &step) {
      return (step.isAtomic() && !isLocalUpdate(step)) || (isa<CallInst>(step) && cast<CallInst>(step).isConvergent());
    };
    if (any_of(*block, isUnsuitable)) return false;
    size += block->size();
  }
  return size <= maxCopiedInstructions;
}

bool separateCommonRounds(Function &tile, unsigned span) {
  Divergence divergence(tile);
  Strides strides(divergence, span);
  SmallVector<std::pair<Loop *, BranchInst *>> found;
  for (Loop *loop : divergence.order().loops().getLoopsInPreorder())
    if (hasCommonRounds(*loop, divergence, strides)) found.emplace_back(loop, entryTest(*loop, divergence));
  if (found.empty()) return false;
  SmallVector<AllocaInst *> variables;
  for (auto [loop, test] : found) copyForCommonRounds(*loop, test, variables);
  EliminateUnreachableBlocks(tile);
  DominatorTree dominators(tile);
  PromoteMemToReg(variables, dominators);
  return true;
}

} // namespace weftc
