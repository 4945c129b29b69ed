#include "compiler/cuda/warps.h"

#include "binary/cuda_abi.h"
#include "compiler/common/ir.h"
#include "compiler/common/optimizer.h"
#include "compiler/common/sub_group_primitives.h"
#include "compiler/simd/normalize.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>

using namespace llvm;
using weft::abi::warpSize;

namespace weftc {
namespace {

/// The instruction's number follows. As an operand, it could stop being a constant when two calls are merged.
constexpr StringRef reductionPrefix = "__weft_warp_reduce.";

SmallVector<CallInst *> warpReductions(Function &entry) {
  auto calls = instructionsOf<CallInst>(entry);
  erase_if(calls, [](CallInst *call) { return !call->getCalledOperand()->getName().starts_with(reductionPrefix); });
  return calls;
}

Value *createVote(IRBuilder<> &builder, Value *mask, Value *predicate) {
  return builder.CreateIntrinsic(Intrinsic::nvvm_vote_ballot_sync, {mask, predicate});
}

Value *createShuffle(IRBuilder<> &builder, Value *mask, Value *value, Value *lane) {
  return builder.CreateIntrinsic(Intrinsic::nvvm_shfl_sync_idx_i32,
                                 {mask, value, lane, builder.getInt32(warpSize - 1)});
}

/// A group's last warp may be short.
Value *createWholeWarp(Function &entry, const weft::Specialization &specialization) {
  IRBuilder<> builder(&*entry.front().getFirstNonPHIOrDbgOrAlloca());
  const auto &[x, y, z] = specialization.localSize;
  if (x != 0 && x * y * z % warpSize == 0) return builder.getInt32(~0U);
  Module &module = *entry.getParent();
  FunctionCallee size = module.getOrInsertFunction("__weft_local_size", builder.getInt64Ty(), builder.getInt32Ty());
  Value *items = builder.getInt64(1);
  for (unsigned axis = 0; axis < 3; axis++)
    items = builder.CreateMul(items, builder.CreateCall(size, builder.getInt32(axis)));
  Value *warp = builder.CreateCall(module.getOrInsertFunction("__weft_sub_group_id", builder.getInt32Ty()));
  Value *end = builder.CreateMul(builder.CreateAdd(warp, builder.getInt32(1)), builder.getInt32(warpSize));
  Value *missing = builder.CreateBinaryIntrinsic(Intrinsic::usub_sat, end, builder.CreateTrunc(items, end->getType()));
  return builder.CreateLShr(builder.getInt32(~0U), missing);
}

/// The threads that run a block together, in a function whose control flow is structured.
class Masks {
public:
  Masks(Function &entry, Value *wholeWarp)
      : dominators_(entry), postDominators_(entry), loops_(dominators_), blocks_{{&entry.front(), wholeWarp}} {}

  Value *of(BasicBlock *block) {
    if (Value *known = blocks_.lookup(block)) return known;
    if (BasicBlock *start = meetsAgainFrom(block)) {
      Value *mask = of(start);
      return blocks_[block] = mask;
    }
    PHINode *mask = PHINode::Create(Type::getInt32Ty(block->getContext()), 2, "", block->begin());
    blocks_[block] = mask;
    for (BasicBlock *from : predecessors(block)) mask->addIncoming(ofEdge(from, block), from);
    return mask;
  }

private:
  /// The block whose threads all come to this one, in the same round of each loop around it.
  BasicBlock *meetsAgainFrom(BasicBlock *block) const {
    if (loops_.isLoopHeader(block)) return nullptr;
    for (DomTreeNode *node = dominators_[block]->getIDom(); node; node = node->getIDom())
      if (loops_[node->getBlock()] == loops_[block])
        return postDominators_.dominates(block, node->getBlock()) ? node->getBlock() : nullptr;
    return nullptr;
  }

  Value *ofEdge(BasicBlock *from, BasicBlock *to) {
    auto *branch = cast<BranchInst>(from->getTerminator());
    Value *mask = of(from);
    if (from->getUniqueSuccessor()) return mask;
    IRBuilder<> builder(branch);
    Value *&taken = votes_[from];
    if (!taken) taken = createVote(builder, mask, branch->getCondition());
    return branch->getSuccessor(0) == to ? taken : builder.CreateXor(mask, taken);
  }

  DominatorTree dominators_;
  PostDominatorTree postDominators_;
  LoopInfo loops_;
  DenseMap<BasicBlock *, Value *> blocks_, votes_;
};

} // namespace

Value *createWarpReduction(IRBuilder<> &builder, Intrinsic::ID instruction, Value *value) {
  Type *word = builder.getInt32Ty();
  FunctionCallee primitive = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      (reductionPrefix + Twine(instruction)).str(), word, word);
  cast<Function>(primitive.getCallee())->setConvergent();
  return builder.CreateCall(primitive, value);
}

void lowerWarpPrimitives(Function &entry, const weft::Specialization &specialization, Optimizer &optimizer) {
  if (warpReductions(entry).empty() &&
      all_of(std::array{ballotPrimitive, shufflePrimitive, longShufflePrimitive, subGroupBarrierPrimitive},
             [&](StringRef name) { return callsTo(entry, name).empty(); }))
    return;
  normalizeControlFlow(entry, optimizer);
  optimizer.run(entry, "unify-loop-exits,structurizecfg");
  Masks masks(entry, createWholeWarp(entry, specialization));

  lowerCalls(entry, ballotPrimitive, [&](IRBuilder<> &builder, CallInst &call) {
    return createVote(builder, masks.of(call.getParent()), call.getArgOperand(0));
  });
  lowerCalls(entry, shufflePrimitive, [&](IRBuilder<> &builder, CallInst &call) {
    return createShuffle(builder, masks.of(call.getParent()), call.getArgOperand(0), call.getArgOperand(1));
  });
  lowerCalls(entry, longShufflePrimitive, [&](IRBuilder<> &builder, CallInst &call) {
    Value *halves = builder.CreateBitCast(call.getArgOperand(0), FixedVectorType::get(builder.getInt32Ty(), 2));
    for (uint64_t half : {0, 1}) {
      Value *moved = createShuffle(builder, masks.of(call.getParent()), builder.CreateExtractElement(halves, half),
                                   call.getArgOperand(1));
      halves = builder.CreateInsertElement(halves, moved, half);
    }
    return builder.CreateBitCast(halves, call.getType());
  });
  for (CallInst *call : warpReductions(entry)) {
    Intrinsic::ID instruction = std::stoul(call->getCalledOperand()->getName().substr(reductionPrefix.size()).str());
    Value *mask = masks.of(call->getParent());
    replaceAndErase(*call, IRBuilder<>(call).CreateIntrinsic(instruction, {call->getArgOperand(0), mask}));
  }
  lowerCalls(entry, subGroupBarrierPrimitive, [&](IRBuilder<> &builder, CallInst &call) {
    return builder.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, {masks.of(call.getParent())});
  });
}

bool foldVotes(Function &function) {
  bool changed = false;
  for (IntrinsicInst *vote : instructionsOf<IntrinsicInst>(function)) {
    if (vote->getIntrinsicID() != Intrinsic::nvvm_vote_ballot_sync) continue;
    auto *predicate = dyn_cast<ConstantInt>(vote->getArgOperand(1));
    if (!predicate) continue;
    replaceAndErase(*vote, predicate->isOne() ? vote->getArgOperand(0) : Constant::getNullValue(vote->getType()));
    changed = true;
  }
  return changed;
}

} // namespace weftc
