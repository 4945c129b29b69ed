#include "compiler/cpu/regions/distribute_loops.h"

#include "compiler/common/ir.h"
#include "compiler/common/optimizer.h"
#include "compiler/cpu/plan/inner_loops.h"
#include "compiler/cpu/plan/strategy.h"
#include "compiler/cpu/regions/outline_round.h"
#include "compiler/cpu/target/cpu.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

using namespace llvm;

namespace weftc {
namespace {

/// Puts a loop over strips around a loop, which is left with its serial slice:
///
///     strip:  for each tile of the strip, call the independent slice
///     header: for each round whose bit is set, run the serial slice
///     end:    go on with the next strip
class StripMiner {
public:
  StripMiner(Loop &loop, const LoopSlices &slices, const OutlinedRound &round)
      : loop_(loop), slices_(slices), round_(round), header_(*loop.getHeader()), latch_(*loop.getLoopLatch()),
        before_(*loop.getLoopPreheader()), exit_(*loop.getExitBlock()), strip_(newBlock()), end_(newBlock()),
        builder_(&strip_) {}

  /// `lastRound` is a 64-bit value from before the loop.
  void run(Value *lastRound, Function &wide, Tile tile) {
    before_.getTerminator()->replaceSuccessorWith(&header_, &strip_);
    PHINode *left = phiAtStrip(lastRound);
    for (PHINode &phi : header_.phis()) atStart_[&phi] = phiAtStrip(phi.getIncomingValueForBlock(&before_));
    Value *last = builder_.CreateBinaryIntrinsic(Intrinsic::umin, left, builder_.getInt64(stripRounds - 1));
    count_ = builder_.CreateNUWAdd(builder_.CreateTrunc(last, builder_.getInt32Ty()), builder_.getInt32(1));
    runTiles(wide, tile);
    Value *bits = roundsWithEffects();
    BasicBlock *ready = builder_.GetInsertBlock();
    builder_.CreateCondBr(builder_.CreateIsNull(bits), &end_, &header_);

    builder_.SetInsertPoint(&end_);
    carryOn(*ready);
    left->addIncoming(builder_.CreateSub(left, builder_.getInt64(stripRounds)), &end_);
    builder_.CreateCondBr(builder_.CreateICmpUGE(left, builder_.getInt64(stripRounds)), &strip_, &exit_);
    reduceToSerialSlice(bits, *ready);
  }

private:
  BasicBlock &newBlock() const { return *BasicBlock::Create(header_.getContext(), "", header_.getParent(), &header_); }

  PHINode *phiAtStrip(Value *first) {
    PHINode *phi = builder_.CreatePHI(first->getType(), 2);
    phi->addIncoming(first, &before_);
    return phi;
  }

  Value *counterAfter(PHINode &counter, Value *rounds) {
    auto &step = *cast<Instruction>(nextValue(counter, loop_));
    return advanceCounter(builder_, step, atStart_[&counter], step.getOperand(1), rounds);
  }

  void runTiles(Function &wide, Tile tile) {
    Function &region = *header_.getParent();
    IRBuilder<> top(&region.front(), region.front().begin());
    SmallVector<Value *> arguments(make_pointer_range(region.args()));
    for (Type *type : round_.results) {
      arrays_.push_back(top.CreateAlloca(ArrayType::get(type, stripRounds)));
      arrays_.back()->setAlignment(std::max(arrays_.back()->getAlign(), Align(64)));
    }
    append_range(arguments, arrays_);
    for (Value *input : round_.inputs) arguments.push_back(atStart_.contains(input) ? atStart_[input] : input);

    BasicBlock &body = newBlock(), &after = newBlock();
    builder_.CreateBr(&body);
    builder_.SetInsertPoint(&body);
    PHINode *first = builder_.CreatePHI(builder_.getInt32Ty(), 2);
    arguments[IdParameter] = first, arguments[SizeParameter] = count_;
    builder_.CreateCall(&wide, arguments);
    Value *next = builder_.CreateNUWAdd(first, builder_.getInt32(tile.span()));
    first->addIncoming(builder_.getInt32(0), &strip_), first->addIncoming(next, &body);
    builder_.CreateCondBr(builder_.CreateICmpULT(next, count_), &body, &after);
    builder_.SetInsertPoint(&after);
  }

  /// A bit for each.
  Value *roundsWithEffects() {
    Type *word = builder_.getIntNTy(stripRounds);
    Value *all = builder_.CreateLShr(Constant::getAllOnesValue(word),
                                     builder_.CreateSub(builder_.getInt32(stripRounds), count_));
    if (slices_.effects.empty()) return all;
    Value *flags = builder_.CreateLoad(FixedVectorType::get(round_.results.back(), stripRounds), arrays_.back());
    return builder_.CreateAnd(builder_.CreateBitCast(builder_.CreateIsNeg(builder_.CreateFreeze(flags)), word), all);
  }

  /// Hands the loop's variables to the next strip, and to the code after the loop.
  void carryOn(BasicBlock &ready) {
    DenseMap<Value *, Value *> finalValues;
    for (PHINode &phi : header_.phis()) {
      Value *value = nullptr;
      if (slices_.counters.contains(&phi)) {
        value = counterAfter(phi, count_);
      } else {
        PHINode *merged = PHINode::Create(phi.getType(), 2, "", end_.begin());
        merged->addIncoming(atStart_[&phi], &ready), merged->addIncoming(nextValue(phi, loop_), &latch_);
        value = merged;
      }
      atStart_[&phi]->addIncoming(value, &end_);
      finalValues.try_emplace(nextValue(phi, loop_), value);
    }
    for (PHINode &phi : exit_.phis()) {
      phi.setIncomingValue(0, finalValues.lookup_or(phi.getIncomingValue(0), phi.getIncomingValue(0)));
      phi.setIncomingBlock(0, &end_);
    }
  }

  void reduceToSerialSlice(Value *bits, BasicBlock &ready) {
    SmallVector<Instruction *> unneeded;
    for (BasicBlock *block : loop_.blocks())
      for (Instruction &step : *block)
        if (!step.isTerminator() && !slices_.serial.contains(&step)) unneeded.push_back(&step);
    for (BranchInst *branch : slices_.joins.keys())
      if (!slices_.serial.contains(branch)) branch->setCondition(builder_.getTrue());
    for (PHINode &phi : header_.phis()) phi.setIncomingValueForBlock(&before_, atStart_[&phi]);
    header_.replacePhiUsesWith(&before_, &ready);

    builder_.SetInsertPoint(header_.getFirstNonPHIIt());
    PHINode *left = builder_.CreatePHI(bits->getType(), 2);
    Value *index = builder_.CreateBinaryIntrinsic(Intrinsic::cttz, left, builder_.getTrue());
    Value *rest = builder_.CreateAnd(left, builder_.CreateSub(left, ConstantInt::get(left->getType(), 1)));
    left->addIncoming(bits, &ready), left->addIncoming(rest, &latch_);
    Value *more = builder_.CreateIsNotNull(rest), *offset = builder_.CreateZExt(index, builder_.getInt64Ty());
    for (PHINode *counter : slices_.counters) counter->replaceAllUsesWith(counterAfter(*counter, index));
    ReplaceInstWithInst(latch_.getTerminator(), BranchInst::Create(&header_, &end_, more));

    for (auto [value, type, array] : zip(slices_.handed, round_.results, arrays_)) {
      builder_.SetInsertPoint(*value->getInsertionPointAfterDef());
      Value *stored = builder_.CreateLoad(type, builder_.CreateInBoundsGEP(type, array, offset));
      value->replaceAllUsesWith(builder_.CreateTrunc(stored, value->getType()));
    }
    for (Instruction *step : unneeded) replaceAndErase(*step, PoisonValue::get(step->getType()));
  }

  Loop &loop_;
  const LoopSlices &slices_;
  const OutlinedRound &round_;
  BasicBlock &header_, &latch_, &before_, &exit_, &strip_, &end_;
  IRBuilder<> builder_;
  DenseMap<Value *, PHINode *> atStart_; ///< Of the strip, for each phi of the header.
  Value *count_ = nullptr;               ///< Of the strip's rounds.
  SmallVector<AllocaInst *> arrays_;
};

/// Its analyses hold until it has distributed a loop.
class Distributor {
public:
  Distributor(Function &region, const Cpu &cpu, Optimizer &optimizer, WidenItems widen)
      : cpu_(cpu), optimizer_(optimizer), widen_(widen), inner_(region), postDominators_(region) {}

  InnerLoops &inner() { return inner_; }

  bool distribute(BasicBlock &header) {
    Loop &loop = *inner_.loops().getLoopFor(&header);
    ScalarEvolution &evolution = inner_.evolution();
    if (inner_.vectorWork(header, cpu_.vectors().lanes())) return false;
    std::optional<LoopSlices> slices = sliceLoop(loop, inner_.dominators(), postDominators_, evolution);
    if (!slices || (slices->handed.empty() && slices->effects.empty())) return false;
    Type *countType = Type::getInt64Ty(header.getContext());
    const SCEV *lastRound = evolution.getNoopOrZeroExtend(evolution.getBackedgeTakenCount(&loop), countType);
    Instruction *before = loop.getLoopPreheader()->getTerminator();
    SCEVExpander expander(evolution, "");
    if (!expander.isSafeToExpandAt(lastRound, before)) return false;

    OutlinedRound round = outlineRound(loop, *slices);
    scope_exit discard([&] { round.function->eraseFromParent(); });
    optimizer_.run(*round.function, "mem2reg,early-cse,instcombine<no-verify-fixpoint>,adce");
    RoundCounts counts{evolution.getSmallConstantTripCount(&loop), evolution.getSmallConstantTripMultiple(&loop)};
    std::optional<Tile> tile = tileForRounds(*round.function, counts, round.results.size(), cpu_, optimizer_);
    if (!tile) return false;
    Function &wide = *widen_(*round.function, *tile, counts.multiple % tile->span() != 0);
    Value *last = expander.expandCodeFor(lastRound, countType, before);
    StripMiner(loop, *slices, round).run(last, wide, *tile);
    return true;
  }

private:
  const Cpu &cpu_;
  Optimizer &optimizer_;
  WidenItems widen_;
  InnerLoops inner_;
  PostDominatorTree postDominators_;
};

} // namespace

bool distributeLoops(Function &region, const Cpu &cpu, Optimizer &optimizer, WidenItems widen) {
  optimizer.run(region, "loop-simplify,lcssa");
  std::optional<Distributor> distributor(std::in_place, region, cpu, optimizer, widen);
  SmallVector<BasicBlock *> headers;
  for (Loop *loop : distributor->inner().loops().getLoopsInPreorder())
    if (loop->isInnermost()) headers.push_back(loop->getHeader());
  bool hasChanged = false;
  for (BasicBlock *header : headers)
    if (distributor->distribute(*header)) {
      hasChanged = true;
      distributor.emplace(region, cpu, optimizer, widen);
    }
  if (hasChanged) verify(region, "distributing loops");
  return hasChanged;
}

} // namespace weftc
