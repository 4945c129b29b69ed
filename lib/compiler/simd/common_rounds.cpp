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

struct Versioning {
  const Loop *loop;
  BranchInst *entryTest;
  SmallVector<BasicBlock *, 2> partings; ///< The blocks from which only some lanes may leave the loop.
};

/// Nothing unless all lanes come to each exit together, and the loop is short enough for masks to matter.
std::optional<Versioning> planVersioning(const Loop &loop, const Divergence &divergence) {
  const BlockOrder &order = divergence.order();
  if (!loop.isInnermost() || !divergence.splits(order.tailOf(&loop))) return std::nullopt;
  Versioning plan{&loop, entryTest(loop, divergence)};
  if (divergence.isPartial(plan.entryTest ? plan.entryTest->getParent() : loop.getLoopPreheader())) return std::nullopt;
  BasicBlock *latch = loop.getLoopLatch();
  size_t size = 0;
  for (BasicBlock *block : loop.blocks()) {
    // A loop over lanes gains nothing, and a vote would see other lanes.
    auto isUnsuitable = [](const Instruction &step) {
      return (step.isAtomic() && !isLocalUpdate(step)) || (isa<CallInst>(step) && cast<CallInst>(step).isConvergent());
    };
    size += block->size();
    if (size > maxCopiedInstructions || any_of(*block, isUnsuitable)) return std::nullopt;
    if (!loop.isLoopExiting(block)) continue;
    if (!order.dominators().dominates(block, latch)) return std::nullopt;
    if (divergence.splits(order.indexOf(block))) plan.partings.push_back(block);
  }
  // If a lane leaves in the middle of a round, the masked loop starts that round again.
  for (BasicBlock *parting : plan.partings)
    for (BasicBlock *block : loop.blocks())
      if (parting != latch && !order.dominators().properlyDominates(parting, block) &&
          any_of(*block, std::mem_fn(&Instruction::mayHaveSideEffects)))
        return std::nullopt;
  return plan;
}

/// Values pass between the copies through variables, which are added to `variables`.
void copyForCommonRounds(const Versioning &plan, SmallVectorImpl<AllocaInst *> &variables) {
  const auto &[loop, test, partings] = plan;
  BasicBlock *preheader = loop->getLoopPreheader(), *latch = loop->getLoopLatch();
  Function &function = *latch->getParent();
  SmallVector<BasicBlock *> joins{loop->getHeader()};
  loop->getUniqueExitBlocks(joins);
  for (BasicBlock *block : joins)
    while (auto *phi = dyn_cast<PHINode>(&block->front()))
      if (AllocaInst *variable = DemotePHIToStack(phi)) variables.push_back(variable);
  if (!test) preheader = preheader->splitBasicBlock(preheader->getTerminator());
  for (Instruction *value : to_vector(make_pointer_range(*preheader)))
    if (value->isUsedOutsideOfBlock(preheader)) variables.push_back(DemoteRegToStack(*value));
  BasicBlock *rest = preheader->splitBasicBlock(preheader->getTerminator());

  ValueToValueMapTy copies;
  SmallVector<BasicBlock *> blocks{preheader, rest}, copied;
  append_range(blocks, loop->blocks());
  for (BasicBlock *block : blocks) copies[block] = copied.emplace_back(CloneBasicBlock(block, copies, "", &function));
  remapInstructionsInBlocks(copied, copies);

  IRBuilder<> builder(function.getContext());
  for (BasicBlock *parting : partings) {
    auto *block = cast<BasicBlock>(copies[parting]);
    auto &branch = *cast<BranchInst>(block->getTerminator());
    BasicBlock *onward = branch.getSuccessor(is_contained(copied, branch.getSuccessor(0)) ? 0 : 1), *handOver = rest;
    builder.SetInsertPoint(&branch);
    Value *anyLeaves = anyAvoids(builder, branch, onward);
    if (parting == latch) {
      handOver = block->splitBasicBlock(&branch);
      branch.replaceSuccessorWith(onward, rest);
    }
    ReplaceInstWithInst(block->getTerminator(), BranchInst::Create(handOver, onward, anyLeaves));
  }

  if (!test) return preheader->getSinglePredecessor()->getTerminator()->setSuccessor(0, copied.front());
  builder.SetInsertPoint(test);
  Value *anyStaysOut = anyAvoids(builder, *test, preheader);
  BasicBlock *before = test->getParent(), *some = before->splitBasicBlock(test);
  ReplaceInstWithInst(before->getTerminator(), BranchInst::Create(some, copied.front(), anyStaysOut));
}

} // namespace

bool hasMostlyCommonRounds(const Loop &loop, const Divergence &divergence, const Strides &strides) {
  BasicBlock *latch = loop.getLoopLatch();
  if (loop.getExitingBlock() != latch || !planVersioning(loop, divergence)) return false;
  const auto *bound = dyn_cast<ICmpInst>(cast<BranchInst>(latch->getTerminator())->getCondition());
  return bound && !bound->isEquality() && strides[bound->getOperand(0)] && strides[bound->getOperand(1)];
}

bool separateCommonRounds(Function &tile) {
  Divergence divergence(tile);
  SmallVector<Versioning> plans;
  for (Loop *loop : divergence.order().loops().getLoopsInPreorder())
    if (std::optional<Versioning> plan = planVersioning(*loop, divergence)) plans.push_back(std::move(*plan));
  if (plans.empty()) return false;
  SmallVector<AllocaInst *> variables;
  for (const Versioning &plan : plans) copyForCommonRounds(plan, variables);
  EliminateUnreachableBlocks(tile);
  DominatorTree dominators(tile);
  PromoteMemToReg(variables, dominators);
  return true;
}

} // namespace weftc
