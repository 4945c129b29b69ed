#include "compiler/cpu/plan/loop_slices.h"

#include "compiler/common/buffer_facts.h"
#include "compiler/simd/markers.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>

using namespace llvm;

namespace weftc {
namespace {

/// The analysis is quadratic in each of these.
constexpr size_t maxSlicedBlocks = 128, maxSlicedAccesses = 128;

/// Up to this many operations on counters are cheaper to repeat than to hand over.
constexpr unsigned maxRecomputedDepth = 3;

/// `a[i] += x` takes no more instructions than this. It gains nothing from an early load.
constexpr size_t maxUpdateInstructions = 5;

bool isCounter(const PHINode &phi, const Loop &loop) {
  const auto *step = dyn_cast<Instruction>(nextValue(phi, loop));
  if (!step || !phi.getType()->isIntOrPtrTy() || step->getNumOperands() != 2 || step->getOperand(0) != &phi ||
      !loop.isLoopInvariant(step->getOperand(1)))
    return false;
  const Value *amount = step->getOperand(1);
  if (isa<GetElementPtrInst>(step)) return amount->getType()->isIntegerTy(64);
  return amount->getType()->getScalarSizeInBits() >= 32 &&
         (step->getOpcode() == Instruction::Add || (step->isLogicalShift() && isa<ConstantInt>(amount)));
}

class Slicer {
public:
  Slicer(Loop &loop, const DominatorTree &dominators, ScalarEvolution &evolution)
      : loop_(loop), dominators_(dominators), evolution_(evolution) {}

  std::optional<LoopSlices> run(const PostDominatorTree &postDominators) {
    if (!findJoins(postDominators) || !findAccesses() || !leavesOnlyCarriedValues()) return std::nullopt;
    findOrdered();
    findSerial();
    findEffects();
    if (any_of(slices_.handed, [](const Value *value) { return value->getType()->isAggregateType(); }))
      return std::nullopt;
    return std::move(slices_);
  }

private:
  bool findJoins(const PostDominatorTree &postDominators) {
    for (BasicBlock *block : loop_.blocks()) {
      auto *branch = dyn_cast<BranchInst>(block->getTerminator());
      if (!branch || !postDominators.dominates(loop_.getLoopLatch(), block)) return false;
      if (branch->isUnconditional() || loop_.isLoopLatch(block)) continue;
      BasicBlock *join = slices_.joins[branch] = postDominators.getNode(block)->getIDom()->getBlock();
      auto &sides = sides_[branch];
      auto enter = [&](BasicBlock *from) {
        sides.insert_range(make_filter_range(successors(from), [&](BasicBlock *next) { return next != join; }));
      };
      enter(block);
      // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
      for (size_t next = 0; next < sides.size(); next++) enter(sides[next]);
      // An irreducible cycle is no loop to LLVM.
      if (sides.contains(block)) return false;
    }
    return true;
  }

  bool findAccesses() {
    for (BasicBlock *block : loop_.blocks())
      for (Instruction &step : *block) {
        if (step.isAtomic() || step.isVolatile() || markerOf(&step)) return false;
        if (auto *load = dyn_cast<LoadInst>(&step))
          loads_.push_back(load);
        else if (auto *store = dyn_cast<StoreInst>(&step))
          stores_.push_back(store);
        else if (step.mayReadOrWriteMemory())
          return false;
      }
    return loads_.size() + stores_.size() <= maxSlicedAccesses;
  }

  /// Other values would be those of the last round, which may be skipped.
  bool leavesOnlyCarriedValues() const {
    return all_of(loop_.getExitBlock()->phis(), [&](const PHINode &exit) {
      Value *value = exit.getIncomingValue(0);
      return loop_.isLoopInvariant(value) ||
             any_of(loop_.getHeader()->phis(), [&](const PHINode &phi) { return nextValue(phi, loop_) == value; });
    });
  }

  void findOrdered() {
    SetVector<Instruction *> ordered(stores_.begin(), stores_.end());
    for (PHINode &phi : loop_.getHeader()->phis())
      isCounter(phi, loop_) ? slices_.counters.insert(&phi) : ordered.insert(&phi);
    for (LoadInst *load : loads_)
      if (any_of(stores_, [&](StoreInst *store) { return mustFollow(*load, *store); })) ordered.insert(load);
    for (size_t next = 0; next < ordered.size(); next++) {
      ordered.insert_range(usersInLoop(*ordered[next]));
      auto *branch = dyn_cast<BranchInst>(ordered[next]);
      if (!slices_.joins.contains(branch)) continue;
      ordered.insert_range(make_pointer_range(slices_.joins[branch]->phis()));
      for (BasicBlock *block : sides_[branch])
        if (orderedBlocks_.insert(block).second) ordered.insert_range(make_pointer_range(*block));
    }
    slices_.ordered.insert_range(ordered);
  }

  SmallVector<Instruction *> usersInLoop(Instruction &value) const {
    SmallVector<Instruction *> found;
    for (User *user : value.users())
      if (auto *step = cast<Instruction>(user); loop_.contains(step)) found.push_back(step);
    return found;
  }

  /// Whether the load has to stay with the ordered slice on account of the store.
  bool mustFollow(LoadInst &load, StoreInst &store) const {
    Value *read = load.getPointerOperand(), *written = store.getPointerOperand();
    if (areInDifferentObjects(read, written)) return false;
    if (read->getType() != written->getType()) return true;
    const SCEV *address = evolution_.getSCEV(read);
    std::optional<APInt> distance = evolution_.computeConstantDifference(address, evolution_.getSCEV(written));
    const auto *walk = dyn_cast<SCEVAddRecExpr>(address);
    const auto *step =
        walk && walk->getLoop() == &loop_ ? dyn_cast<SCEVConstant>(walk->getStepRecurrence(evolution_)) : nullptr;
    if (!distance || !step) return true;
    auto bytes = [&](Instruction &access) -> int64_t {
      return access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access));
    };
    bool mayGoFirst = dominators_.dominates(&load, &store) && !isSmallUpdate(load);
    return any_of(seq<unsigned>(mayGoFirst ? 1 : 0, stripRounds), [&](unsigned later) {
      APInt offset = *distance + step->getAPInt() * later;
      return offset.slt(bytes(store)) && offset.sgt(-bytes(load));
    });
  }

  bool isSmallUpdate(LoadInst &load) const {
    SmallSetVector<Instruction *, 8> slice;
    slice.insert(&load);
    for (size_t next = 0; next < slice.size() && slice.size() <= maxUpdateInstructions; next++)
      slice.insert_range(usersInLoop(*slice[next]));
    return slice.size() <= maxUpdateInstructions;
  }

  void findSerial() {
    Instruction *exit = loop_.getLoopLatch()->getTerminator();
    for (BasicBlock *block : loop_.blocks())
      for (Instruction &step : *block)
        if (slices_.ordered.contains(&step) && !step.isTerminator()) keep(step);
    auto isSerial = [&](const Instruction &step) { return slices_.serial.contains(&step) && &step != exit; };
    for (size_t before = 0; std::exchange(before, slices_.serial.size()) != slices_.serial.size();)
      for (auto [branch, join] : slices_.joins)
        if (any_of(join->phis(), isSerial) ||
            any_of(sides_[branch], [&](const BasicBlock *block) { return any_of(*block, isSerial); }))
          keep(*branch);
  }

  void keep(Instruction &step) {
    if (!slices_.serial.insert(&step).second) return;
    for (Value *operand : step.operand_values()) {
      auto *source = dyn_cast<Instruction>(operand);
      if (!source || !loop_.contains(source) || slices_.ordered.contains(source) || isCounterPhi(source)) continue;
      if (isa<GetElementPtrInst, SExtInst, ZExtInst>(source) || followsCounters(source, maxRecomputedDepth))
        keep(*source);
      else
        slices_.handed.insert(source);
    }
  }

  bool isCounterPhi(Value *value) const { return slices_.counters.contains(dyn_cast<PHINode>(value)); }

  bool followsCounters(Value *value, unsigned depth) const {
    if (loop_.isLoopInvariant(value) || isCounterPhi(value)) return true;
    auto *step = cast<Instruction>(value);
    return depth > 0 && isa<BinaryOperator, CastInst, ICmpInst>(step) && step->getType()->isIntegerTy() &&
           !step->isIntDivRem() &&
           all_of(step->operand_values(), [&](Value *operand) { return followsCounters(operand, depth - 1); });
  }

  void findEffects() {
    for (StoreInst *store : stores_) addEffect(store->getParent());
    for (PHINode &phi : loop_.getHeader()->phis()) {
      if (slices_.counters.contains(&phi)) continue;
      SmallSetVector<std::pair<Value *, BasicBlock *>, 8> edges;
      edges.insert({nextValue(phi, loop_), loop_.getLoopLatch()});
      for (size_t next = 0; next < edges.size(); next++) {
        auto [value, from] = edges[next];
        if (value == &phi) continue;
        auto *merge = dyn_cast<PHINode>(value);
        if (merge && loop_.contains(merge) && merge->getParent() != loop_.getHeader())
          for (Use &incoming : merge->incoming_values()) edges.insert({incoming, merge->getIncomingBlock(incoming)});
        else
          addEffect(from);
      }
    }
    if (any_of(slices_.effects, [&](BasicBlock *block) { return dominators_.dominates(block, loop_.getLoopLatch()); }))
      slices_.effects.clear();
  }

  /// The independent slice cannot tell which side of an ordered branch is taken.
  void addEffect(BasicBlock *block) {
    while (orderedBlocks_.contains(block)) block = dominators_.getNode(block)->getIDom()->getBlock();
    slices_.effects.insert(block);
  }

  Loop &loop_;
  const DominatorTree &dominators_;
  ScalarEvolution &evolution_;
  LoopSlices slices_;
  SmallVector<LoadInst *> loads_;
  SmallVector<StoreInst *> stores_;
  DenseMap<BranchInst *, SmallSetVector<BasicBlock *, 4>> sides_; ///< The blocks between a branch and its join.
  SmallPtrSet<BasicBlock *, 8> orderedBlocks_;                    ///< The sides of ordered branches.
};

} // namespace

std::optional<LoopSlices> sliceLoop(Loop &loop, const DominatorTree &dominators,
                                    const PostDominatorTree &postDominators, ScalarEvolution &evolution) {
  if (!loop.isLoopSimplifyForm() || loop.getExitingBlock() != loop.getLoopLatch() ||
      loop.getNumBlocks() > maxSlicedBlocks || !isa<BranchInst>(loop.getLoopLatch()->getTerminator()))
    return std::nullopt;
  const SCEV *lastRound = evolution.getBackedgeTakenCount(&loop);
  if (isa<SCEVCouldNotCompute>(lastRound) || evolution.getTypeSizeInBits(lastRound->getType()) > 64)
    return std::nullopt;
  return Slicer(loop, dominators, evolution).run(postDominators);
}

Value *nextValue(const PHINode &phi, const Loop &loop) { return phi.getIncomingValueForBlock(loop.getLoopLatch()); }

Value *advanceCounter(IRBuilderBase &builder, const Instruction &step, Value *start, Value *amount, Value *rounds) {
  // The counter itself does not wrap, but the product of a large amount might.
  const auto *constant = dyn_cast<ConstantInt>(amount);
  bool isSmall = constant && constant->getValue().isSignedIntN(24);
  Value *total = builder.CreateMul(amount, builder.CreateZExt(rounds, amount->getType()), "", false, isSmall);
  if (const auto *address = dyn_cast<GetElementPtrInst>(&step))
    return builder.CreateGEP(address->getSourceElementType(), start, total);
  if (step.getOpcode() == Instruction::Add)
    return builder.CreateAdd(start, total, "", isSmall && !constant->isNegative() && step.hasNoUnsignedWrap(),
                             isSmall && step.hasNoSignedWrap());
  Value *bits = ConstantInt::get(total->getType(), total->getType()->getIntegerBitWidth());
  return builder.CreateSelect(builder.CreateICmpULT(total, bits),
                              builder.CreateBinOp(cast<BinaryOperator>(step).getOpcode(), start, total),
                              Constant::getNullValue(start->getType()));
}

} // namespace weftc
